"""Reaches the runtime's C functions through ctypes.

The package never loads the runtime itself. The runtime must stand before the vendor's library and
the C library to see the program's calls, which only preloading or linking achieves.
"""

import ctypes
import functools
from ctypes import POINTER, c_bool, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from typing import Any

from . import _settings
from ._errors import Error


class View(ctypes.Structure):
    """This is `struct gputaint_view` of gputaint.h."""

    _fields_ = [("start", c_void_p)] + [
        (name, c_size_t)
        for name in ("lines", "pitch", "width", "runs", "run_pitch", "layers", "layer_pitch")
    ]


_RANGE = (c_void_p, c_size_t)
_VIEWS = (POINTER(View), c_size_t)

# The result and the parameters of each function, by its name without the prefix `__gputaint_`.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    # These are the functions of gputaint.h.
    "mark": (c_int, *_RANGE, c_char_p),
    "declassify": (c_int, *_RANGE),
    "query": (c_int, *_RANGE, c_void_p),
    "count": (c_int, *_RANGE, POINTER(c_size_t)),
    "count_named": (c_int, *_RANGE, c_char_p, POINTER(c_size_t)),
    "erase": (c_int, *_RANGE),
    "allow": (c_int, *_RANGE),
    "allow_only": (c_int, *_RANGE, c_char_p),
    "forbid": (c_int, *_RANGE),
    "retire": (c_int, c_char_p),
    "findings": (c_size_t,),
    "summarize": (c_int, c_char_p),
    # runtime/host/PythonPackage.cpp describes these.
    "start": (None, c_bool, c_bool, c_bool),
    "enter": (c_uint64, c_bool),
    "leave": (None, c_uint64),
    "copy_taint": (c_int, POINTER(View), POINTER(View), c_bool, POINTER(c_void_p)),
    "mix_taint": (c_int, *_VIEWS, *_VIEWS, c_char_p, POINTER(c_void_p)),
    "reveal": (c_int, *_VIEWS, c_char_p, c_void_p),
    "unfollowed": (None, c_char_p),
    "bypassed": (None, c_char_p),
    "report": (c_char_p,),
}

# Other calls release the GIL, since they may wait for the device. These two do not, and the
# first reads the Python stack, which is quickest with the GIL held.
_KEEP_THE_GIL = ("enter", "leave")


def is_loaded() -> bool:
    return hasattr(ctypes.CDLL(None), "__gputaint_start")


@functools.cache
def function(name: str) -> Any:
    """Returns a function of the runtime, or raises Error if the process has no runtime."""
    if not is_loaded():
        raise Error(f"gputaint's runtime is not in this process; {_settings.HOW_TO_START}")
    library = ctypes.PyDLL(None) if name in _KEEP_THE_GIL else ctypes.CDLL(None)
    found = library[f"__gputaint_{name}"]
    found.restype, *found.argtypes = _SIGNATURES[name]
    return found


def is_switched_off() -> bool:
    """Returns whether the user has asked for mode `off`, in which there is no runtime."""
    return _settings.are_given() and _settings.current().mode == "off"


class Scope:
    """Has the runtime read the Python stack once, for all that the thread does in this context.

    With `is_operator`, the caller promises to describe what the scope's kernels do to taint, so
    they are not reported as untracked.
    """

    def __init__(self, *, is_operator: bool = False) -> None:
        self._is_operator = is_operator

    def __enter__(self) -> None:
        self._outer = function("enter")(self._is_operator)

    def __exit__(self, *_: object) -> None:
        function("leave")(self._outer)
