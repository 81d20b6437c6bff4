"""Tracks and erases secrets in Triton's kernels.

    import gputaint.triton
    gputaint.triton.install()

Triton has a back end, which compiles kernels, and a driver, which loads and launches them.
`install()` replaces both: see `_compiler` and `_driver`.
"""

import functools
import gc

from .. import _frameworks, _settings
from .._errors import FrameworkError

__all__ = ["install"]


@functools.cache
def install() -> None:
    """Sends every Triton kernel that is launched from now on through gputaint.

    The mode and the other options are those of `gputaint run`. A second call does nothing.
    Raises FrameworkError if Triton is missing, or is not a supported version.
    """
    triton = _frameworks.require("triton", supported=[(3, 6)])
    if triton.knobs.runtime.interpret:
        raise FrameworkError(
            "Triton's interpreter runs kernels as Python, where gputaint cannot follow them; "
            "unset TRITON_INTERPRET, and use `gputaint run --emulate` to run without a GPU"
        )
    # These modules import Triton, so they must wait for the check above.
    from . import _compiler, _driver

    settings = _settings.current()
    driver = _driver.Driver(settings)
    _compiler.replace_back_ends()
    _forget_loaded_kernels()
    triton.runtime.driver.set_active(driver)


def _forget_loaded_kernels() -> None:
    """Makes Triton compile and load again what it has used before `install()`.

    Such a kernel would otherwise go on running without gputaint's code, and the runtime would not
    even see its launches. Triton keeps no list of its kernels, so this asks the garbage collector.
    """
    from triton.compiler import CompiledKernel
    from triton.runtime import JITFunction

    for each in gc.get_objects():
        # isinstance() would wake up the lazy proxies of other packages.
        if issubclass(type(each), JITFunction):
            each.device_caches.clear()
        elif issubclass(type(each), CompiledKernel):
            each.module = each.function = each._run = None
