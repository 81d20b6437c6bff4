"""Tracks and erases secrets in Triton's kernels.

    import gputaint.triton
    gputaint.triton.install()

Triton has a back end, which compiles kernels, and a driver, which loads and launches them.
`install()` replaces both: see `_compiler` and `_driver`.
"""

import atexit
import functools
import gc
import sys

from .. import _frameworks, _runtime, _settings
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
    """Makes Triton compile again what it has used before `install()`.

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
            # The program may hold this binary. Its next launch reaches our launcher, which refuses.
            each.module = each.function = each._run = None


@atexit.register
def _report_own_driver() -> None:
    """Says if Triton has used its own driver, whose launches the runtime cannot see.

    A library may use Triton without the program's knowing. Its results would pass for clean.
    """
    module = sys.modules.get("triton.runtime.driver")
    active = getattr(getattr(module, "driver", None), "_active", None)
    is_ours = type(active).__module__.startswith(__name__)
    if active is None or is_ours or not _runtime.is_loaded() or not _settings.are_given():
        return
    if _settings.current().tracks:
        _runtime.function("unfollowed")(b"Triton's kernels without gputaint.triton.install()")
    if _settings.current().erases:
        print(
            "gputaint: warning: Triton's kernels erase nothing without gputaint.triton.install()",
            file=sys.stderr,
        )
