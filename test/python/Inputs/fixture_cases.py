"""Cases for pytest, of which some must fail. wheel_and_pytest.test says which."""

import gputaint
import pytest
from device import Array


@pytest.mark.parametrize("case", ["leak", "clean", "same leak"])
def test_download(case, no_gputaint_findings):
    memory = Array(8)
    if case != "clean":
        gputaint.mark(memory, "key")
    memory.read()
