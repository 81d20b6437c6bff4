add_library(gputaint_emulator SHARED
  cuda/Allocation.cpp
  cuda/Call.cpp
  cuda/Copies.cpp
  cuda/Kernels.cpp
  cuda/Properties.cpp
  cuda/Streams.cpp
  device/Device.cpp
  device/Heap.cpp
  device/Options.cpp
  device/Queue.cpp
  device/Registry.cpp
  exec/Collectives.cpp
  exec/Printf.cpp
  exec/Processor.cpp
  exec/ProcessorPool.cpp
  exec/Rounding.cpp
  exec/Services.cpp
  exec/Signals.cpp
  jit/Arithmetic.cpp
  jit/Compiler.cpp
  jit/DeviceCalls.cpp
  jit/Extract.cpp
  jit/Image.cpp
  jit/Memory.cpp
  jit/SchedulingPoints.cpp
  ptx/Control.cpp
  ptx/Float.cpp
  ptx/Integer.cpp
  ptx/Intrinsics.cpp
  ptx/Memory.cpp
  ptx/SpecialRegisters.cpp
  ptx/Translator.cpp
)
target_link_libraries(gputaint_emulator PRIVATE
  gputaint_ptx gputaint_cuda_headers Boost::context Threads::Threads)
# One emulated call that makes another must not pass through the taint runtime.
target_link_options(gputaint_emulator PRIVATE
  LINKER:-Bsymbolic-functions LINKER:-z,nodelete LINKER:-z,defs)
install(TARGETS gputaint_emulator LIBRARY DESTINATION lib)
