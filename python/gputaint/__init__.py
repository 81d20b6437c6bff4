"""Mark secrets in GPU memory, and ask where they went.

Start Python with `gputaint run`, and import this package before the first use of the GPU.

An argument `x` is anything with `__cuda_array_interface__`, `data_ptr()` or the buffer protocol,
strided or not. In modes `erase` and `off`, the functions that change taint do nothing, so that one
script serves every mode. Those that ask about taint raise InactiveError.
"""

from . import _lookups, _runtime, _settings, torch, triton
from ._api import (
    allow,
    allow_only,
    count,
    declassify,
    erase,
    findings,
    forbid,
    mark,
    query,
    report,
    retire,
)
from ._errors import (
    BadAddressError,
    Error,
    FrameworkError,
    InactiveError,
    NoLabelsError,
    TooManyLabelsError,
)

__all__ = [
    "BadAddressError",
    "Error",
    "FrameworkError",
    "InactiveError",
    "NoLabelsError",
    "TooManyLabelsError",
    "allow",
    "allow_only",
    "count",
    "declassify",
    "erase",
    "findings",
    "forbid",
    "mark",
    "query",
    "report",
    "retire",
    "torch",
    "triton",
]


def _start() -> None:
    """Makes the runtime follow allocations and marks before any kernel has been loaded."""
    if not _settings.are_given() or not _runtime.is_loaded() or _runtime.is_switched_off():
        return
    settings = _settings.current()
    _runtime.function("start")(settings.tracks, settings.erases, settings.labels)
    if settings.tracks:
        _lookups.watch()


_start()
