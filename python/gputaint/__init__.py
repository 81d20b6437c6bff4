"""Mark secrets in GPU memory, and ask where they went.

Start Python with `gputaint run`, and import this package before the first use of the GPU.

An argument `x` is anything with `__cuda_array_interface__`, `data_ptr()` or the buffer protocol,
strided or not. In modes `erase` and `off`, the functions that change taint do nothing, so that one
script serves every mode. Those that ask about taint raise InactiveError.
"""

from . import _runtime, torch, triton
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

_runtime.start()
