"""Imports a framework, and refuses a version whose insides gputaint has not been checked with."""

import importlib
from collections.abc import Sequence
from types import ModuleType

from ._errors import FrameworkError


def require(name: str, supported: Sequence[tuple[int, int]]) -> ModuleType:
    """Returns the module `name`, whose major and minor version must be one of `supported`."""
    wanted = [f"{major}.{minor}" for major, minor in supported]
    advice = f"gputaint.{name} needs {name} {' or '.join(wanted)}"
    try:
        module = importlib.import_module(name)
    except ImportError as problem:
        raise FrameworkError(f"{advice}, which cannot be imported: {problem}") from problem
    version = str(getattr(module, "__version__", "an unknown version"))
    if ".".join(version.split(".")[:2]) not in wanted:
        raise FrameworkError(f"{advice}, but this Python has {version}")
    return module
