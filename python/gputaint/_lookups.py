"""Reports the vendor's functions that the program reaches past the runtime, through ctypes.

A look-up in one library, such as `ctypes.CDLL("libcudart.so").cudaMemcpy`, finds that library's
own function, and not the runtime's that hides it from everybody else. The runtime cannot see such
calls, but Python tells an audit hook of each look-up.
"""

import ctypes
import sys
from typing import Any

from . import _runtime

_PREFIXES = "cu", "hip", "nccl", "MPI_"


def watch() -> None:
    # Both are fetched now, since a look-up inside the hook would call the hook again.
    report, look_up = _runtime.function("bypassed"), ctypes.CDLL(None).dlsym
    look_up.restype, look_up.argtypes = ctypes.c_void_p, [ctypes.c_void_p, ctypes.c_char_p]

    def notice(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "ctypes.dlsym" or not str(name := arguments[1]).startswith(_PREFIXES):
            return
        found, usual = (look_up(handle, name.encode()) for handle in (arguments[0]._handle, None))
        if found and usual and found != usual:
            reason = f"ctypes has looked up '{name}' past the runtime; use ctypes.CDLL(None)"
            report(reason.encode())

    sys.addaudithook(notice)
