"""Checks the report on the two striped buffers of bounded_reports.cu."""

import json
import pathlib
import sys

allocations = json.loads(pathlib.Path(sys.argv[1]).read_text())["allocations"]
_, exact, large = sorted(allocations, key=lambda allocation: allocation["index"])

assert exact["tainted"] == [[at, at + 1] for at in range(0, exact["size"], 2)]
assert len(exact["tainted"]) == 4096 and not exact.get("summarised")

assert len(large["tainted"]) <= 4096 and large["summarised"] is True
covered = {at for begin, end in large["tainted"] for at in range(begin, end)}
assert covered.issuperset(range(0, large["size"], 2)), "the summary leaves out a secret byte"
assert large["erased"] == large["size"] // 2
