"""The functions of gputaint.h, for arrays in place of ranges of bytes."""

import ctypes
import json
from typing import Any

from . import _layout, _runtime
from ._errors import INACTIVE, check
from ._layout import Layout, offsets


def _encoded(name: str) -> bytes:
    if not isinstance(name, str):
        raise TypeError(f"the name of a secret is a str, not a {type(name).__name__}")
    if "\0" in name:
        raise ValueError("the name of a secret cannot hold a null character")
    return name.encode()


def _change(function: str, layout: Layout, *arguments: object) -> None:
    """Calls a function that returns no answer for each run. It does nothing without tracking."""
    if _runtime.is_switched_off():
        return
    with _runtime.Scope():
        # A failure must not leave the later runs unmarked, so it is raised after all of them.
        codes = {_runtime.function(function)(*run, *arguments) for run in layout.runs()}
    check(max(codes - {INACTIVE}, default=0))


def _ask(function: str, *arguments: object) -> None:
    """Calls a function that gives an answer. Without tracking, "clean" would be a false one."""
    check(INACTIVE if _runtime.is_switched_off() else _runtime.function(function)(*arguments))


def mark(x: object, name: str = "unnamed") -> None:
    """Makes the bytes of `x` secret. Reports call them `name`."""
    _change("mark", _layout.of(x), _encoded(name))


def declassify(x: object) -> None:
    """Makes the bytes of `x` no longer secret."""
    _change("declassify", _layout.of(x))


def allow(x: object) -> None:
    """Lets `x` receive secrets. They stay secret there."""
    _change("allow", _layout.of(x))


def allow_only(x: object, name: str) -> None:
    """Lets only the secret `name` arrive in `x`. Further calls add names. This needs labels."""
    _change("allow_only", _layout.of(x), _encoded(name))


def forbid(x: object) -> None:
    """Makes it a finding if any secret arrives in `x`."""
    _change("forbid", _layout.of(x))


def erase(x: object) -> None:
    """Zeroes the secret bytes of `x`. In mode `erase`, it zeroes all of them."""
    layout = _layout.of(x)
    if not layout.is_writable:
        raise ValueError(f"cannot erase a {type(x).__name__} that is read-only")
    _change("erase", layout)


def retire(name: str) -> None:
    """Ends the life of a secret. What the device still holds of it is a finding."""
    encoded = _encoded(name)
    if (
        not _runtime.is_switched_off()
        and (code := _runtime.function("retire")(encoded)) != INACTIVE
    ):
        check(code)


def _taint_between(begin: int, end: int) -> bytearray:
    taint = bytearray(end - begin)
    _ask("query", begin, len(taint), (ctypes.c_char * len(taint)).from_buffer(taint))
    return taint


def query(x: object) -> bytes:
    """Returns the taint of each byte of `x`, in the order of its elements. A clean one has 0."""
    layout = _layout.of(x)
    if layout.size == 0:
        return b""
    begin, end = layout.bounds()
    taint = _taint_between(begin, end)
    # The innermost axes are taken as one slice for as long as they are contiguous.
    axes, width = list(layout.axes), 1
    while axes and axes[-1].stride == width:
        width *= axes.pop().length
    starts = (layout.address - begin + offset for offset in offsets(axes))
    return b"".join(taint[start : start + width] for start in starts)


def count(x: object, name: str | None = None) -> int:
    """Returns how many bytes of `x` hold a secret, or the secret `name`, which needs labels.

    A byte that several elements share counts once.
    """
    layout = _layout.of(x)
    runs = list(layout.runs())
    if name is None and len(runs) > 1:
        # One look at the device serves all the runs.
        begin, end = layout.bounds()
        taint = _taint_between(begin, end)
        return sum(size - taint.count(0, at - begin, at - begin + size) for at, size in runs)
    function, named = ("count", []) if name is None else ("count_named", [_encoded(name)])
    total, tainted = 0, ctypes.c_size_t()
    for run in runs:
        _ask(function, *run, *named, ctypes.byref(tainted))
        total += tainted.value
    return total


def findings() -> int:
    """Waits for the device, and returns the number of distinct findings that fail the run."""
    return 0 if _runtime.is_switched_off() else int(_runtime.function("findings")())


def report() -> dict[str, Any]:
    """Waits for the device, and returns the JSON report as it stands."""
    if _runtime.is_switched_off():
        check(INACTIVE)
    result: dict[str, Any] = json.loads(_runtime.function("report")())
    return result
