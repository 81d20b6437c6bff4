/* This linker script stands for a library whose functions the emulator has. */
INPUT(-lcublas_emulated)
