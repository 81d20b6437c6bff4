"""The exceptions of the package. All but FrameworkError stand for a code of gputaint.h."""


class Error(RuntimeError):
    """A call of gputaint has failed."""


class InactiveError(Error):
    """The process does not track secrets, so it cannot say where they are."""


class BadAddressError(Error):
    """The memory is neither in one allocation that the runtime knows, nor host memory."""


class NoLabelsError(Error):
    """The call tells secrets apart, which needs --gputaint-labels=on."""


class TooManyLabelsError(Error):
    """No label is left for a name. The bytes are secret all the same."""


class FrameworkError(Error):
    """A framework is missing, or its version or its state is one that gputaint cannot hook."""


INACTIVE = 1

_BY_CODE: dict[int, tuple[type[Error], str]] = {
    INACTIVE: (InactiveError, "this process is not tracked; use mode `track` or `both`"),
    2: (BadAddressError, "the address is null"),
    3: (BadAddressError, "the range is neither in one tracked allocation nor host memory"),
    4: (Error, "the device failed, as it does after a kernel's fault"),
    5: (Error, "no memory is left for the taint map"),
    7: (NoLabelsError, "this needs `gputaint run --gputaint-labels=on`"),
    8: (TooManyLabelsError, "no label is left for this name; retire one, or raise `labels`"),
}


def check(code: int) -> None:
    """Raises the exception for a code of gputaint.h, unless that is GPUTAINT_OK."""
    if code != 0:
        kind, message = _BY_CODE.get(code, (Error, f"the runtime returned error {code}"))
        raise kind(message)
