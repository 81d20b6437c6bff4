"""The options that `gputaint run` was given, which it passes on in the environment."""

import functools
import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from ._errors import Error

HOW_TO_START = "start Python with `gputaint run [--emulate] python ...`"


@dataclass(frozen=True)
class Settings:
    prefix: Path
    """The installation of gputaint."""
    flags: tuple[str, ...]
    """All the options, as gputaint's compiler drivers take them."""
    vendor: str
    """Either "cuda" or "hip"."""
    emulate: bool
    mode: str
    labels: bool
    architecture: str | None

    @property
    def tracks(self) -> bool:
        return self.mode in ("track", "both")

    @property
    def erases(self) -> bool:
        return self.mode in ("erase", "both")


def are_given() -> bool:
    """Returns whether the process was started by `gputaint run`."""
    return "GPUTAINT_PREFIX" in os.environ


@functools.cache
def current() -> Settings:
    """Returns the settings, or raises Error if there are none. `gputaint run` has checked them."""
    if not are_given():
        raise Error(f"gputaint is not set up in this process; {HOW_TO_START}")
    flags = tuple(shlex.split(os.environ.get("GPUTAINT_FLAGS", "")))
    values = dict(flag.split("=", 1) for flag in flags if "=" in flag)
    return Settings(
        prefix=Path(os.environ["GPUTAINT_PREFIX"]),
        flags=flags,
        vendor="hip" if "-xhip" in flags else "cuda",
        emulate="--emulate" in flags,
        mode=values.get("--gputaint-mode", "both"),
        labels=values.get("--gputaint-labels") == "on",
        architecture=values.get("--offload-arch"),
    )
