"""Describes to the runtime what an untracked operator has done to taint.

runtime/host/Operators.h explains the two rules. Nothing here depends on a framework. In each
function, `stream` is the operator's stream, or None if it ran on the CPU.
"""

import ctypes
from collections.abc import Iterable, Iterator, Sequence

from . import _runtime
from ._layout import Axis, Layout, offsets
from ._runtime import View


def _views(address: int, width: int, axes: Sequence[Axis]) -> Iterator[View]:
    """Yields views of blocks of `width` bytes. Each view holds the last two axes."""
    *outer, layers, lines = Axis(1, 0), Axis(1, 0), *axes
    for offset in offsets(outer):
        yield View(address + offset, *lines, width, 1, 0, *layers)


def _all_views(layouts: Sequence[Layout]) -> tuple[ctypes.Array[View], int]:
    views: list[View] = []
    for layout in layouts:
        if layout.size != 0:
            width, axes = layout.blocks()
            views += _views(layout.bounds()[0], width, sorted(axes))
    return (View * len(views))(*views), len(views)


def _pointer_to(stream: int | None) -> object:
    return None if stream is None else ctypes.byref(ctypes.c_void_p(stream))


def unfollowed(what: str) -> None:
    """Reports `what` as untracked, if the process has had a secret."""
    _runtime.function("unfollowed")(what.encode())


def _check(code: int, name: str) -> None:
    # The operator has run, and the program must get its result.
    if code != 0:
        unfollowed(name)


def _merged(
    pairs: Iterable[tuple[Axis, Axis]], first: tuple[Axis, Axis]
) -> list[tuple[Axis, Axis]]:
    """Joins the axes of a copy that continue each other on both sides, starting from `first`."""
    merged = [first]
    for pair in sorted(pairs, key=lambda pair: pair[0].stride):
        inner, length = merged[-1], pair[0].length
        if all(new.stride == old.length * old.stride for new, old in zip(pair, inner, strict=True)):
            length *= inner[0].length
            merged[-1] = Axis(length, inner[0].stride), Axis(length, inner[1].stride)
        elif length != 1:
            merged.append(pair)
    return merged


def copy(to: Layout, source: Layout, name: str, stream: int | None, *, converts: bool) -> None:
    """Gives each byte of `to` the taint of the same byte of `source`.

    If the copy `converts` to another type, each element gets all the taint of its source instead.
    The layouts have the same shape, and no negative stride.
    """
    if to.size == 0:
        return
    if converts:
        widths = to.axes[-1].length, source.axes[-1].length
        elements = zip(to.axes[:-1], source.axes[:-1], strict=True)
        pairs = _merged(elements, (Axis(1, widths[0]), Axis(1, widths[1])))
    else:
        block, *pairs = _merged(zip(to.axes, source.axes, strict=True), (Axis(1, 1), Axis(1, 1)))
        widths = block[0].length, block[1].length
    # A view holds the last two axes, so those should be the longest.
    pairs.sort()
    for target, origin in zip(
        _views(to.address, widths[0], [pair[0] for pair in pairs]),
        _views(source.address, widths[1], [pair[1] for pair in pairs]),
        strict=True,
    ):
        _check(_runtime.function("copy_taint")(target, origin, converts, _pointer_to(stream)), name)


def mix(to: Sequence[Layout], sources: Sequence[Layout], name: str, stream: int | None) -> None:
    """Gives every byte of `to` all the taint of `sources`, in place of its own."""
    arguments = *_all_views(to), *_all_views(sources), name.encode(), _pointer_to(stream)
    _check(_runtime.function("mix_taint")(*arguments), name)


def reveal(sources: Sequence[Layout], name: str, stream: int) -> None:
    """Reports a leak to the host if `sources`, which are on a device, hold a secret."""
    _check(_runtime.function("reveal")(*_all_views(sources), name.encode(), stream), name)
