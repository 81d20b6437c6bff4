"""Allocates memory, loads a module, frees the memory, and says what is left of its contents.

This does not import gputaint, so only the module can tell the runtime what to do.
usage: load_module.py cuda|hip MODULE|none
With `none`, mode erase begins without a module, as when a library is opened.
"""

import ctypes
import sys

vendor, path = sys.argv[1:]
process = ctypes.CDLL(None)
SECRET = b"secret"
SIZE = ctypes.c_size_t(len(SECRET))
EITHER_WAY = 4


def call(name, *arguments):
    assert getattr(process, name)(*arguments) == 0, name


def allocate():
    memory = ctypes.c_void_p()
    call(f"{vendor}Malloc", ctypes.byref(memory), SIZE)
    return memory


def can_mark(memory):
    return getattr(process, "__gputaint_mark")(memory, SIZE, b"key") == 0


*_, lost_in_reset = allocate(), allocate(), allocate()
call(f"{vendor}DeviceReset")
kept, freed = allocate(), allocate()
call(f"{vendor}Free", freed)
call(f"{vendor}Memcpy", kept, SECRET, SIZE, EITHER_WAY)

# The module is loaded on another device than the one that has the memory.
call(f"{vendor}SetDevice", 1)
module = ctypes.c_void_p()
if path == "none":
    getattr(process, "__gputaint_start")(False, True, False)
else:
    call(f"{vendor.removesuffix('da')}ModuleLoad", ctypes.byref(module), path.encode())
call(f"{vendor}SetDevice", 0)
# The runtime must not take in memory that has gone, since it would then erase it.
assert not can_mark(lost_in_reset) and not can_mark(freed)
is_tracked = can_mark(kept)
call(f"{vendor}Free", kept)

assert allocate().value == kept.value
left = ctypes.create_string_buffer(len(SECRET))
call(f"{vendor}Memcpy", left, kept, SIZE, EITHER_WAY)
print(f"tracked: {is_tracked}, left: '{left.value.decode()}'")
