#include "libraries.h"

unsigned *upload(const unsigned *Host) {
  unsigned *Device = nullptr;
  (void)GPU(Malloc)(&Device, sizeof *Host * Words);
  (void)GPU(Memcpy)(Device, Host, sizeof *Host * Words,
                    GPU(MemcpyHostToDevice));
  return Device;
}

void download(unsigned *Host, const unsigned *Device) {
  (void)GPU(Memcpy)(Host, Device, sizeof *Host * Words,
                    GPU(MemcpyDeviceToHost));
}
