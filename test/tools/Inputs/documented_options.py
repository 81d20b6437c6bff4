"""documented_options.py ROOT: fails unless the manual's tables of options match the code's."""

import re
import sys
from pathlib import Path

ROOT = Path(sys.argv[1])


def declared(source, row):
    """Returns what the pattern `row` captures in each row of a table in the code."""
    return set(re.findall(row, (ROOT / source).read_text(), re.MULTILINE))


def documented(page, anchor, entry):
    """Returns what `entry` captures in the first column of the table that has `anchor` there."""
    for table in re.findall(r"(?:^\|.*\n)+", (ROOT / page).read_text(), re.MULTILINE):
        cells = [re.split(r"(?<!\\)\|", line)[1] for line in table.splitlines()]
        column = " ".join(cells).replace("\\|", "|")
        if anchor in column:
            return set(re.findall(entry, column))
    sys.exit(f"{page} has no table with {anchor}")


# Compile options are compared with their values, and runtime options with their defaults.
TABLES = {
    "compile": (
        declared("common/Options.def", r'^\w+_OPTION\(\w+,\s+"([^"]+)",\s+"([^"]+)"'),
        documented("docs/building.md", "`--gputaint-mode=", r"`--gputaint-([\w-]+)=([^`]+)`"),
    ),
    "runtime": (
        declared("runtime/host/Options.cpp", r'^    \{"(\w+)",\s+"([^"]*)"'),
        documented("docs/runtime.md", "`exitcode=", r"`(\w+)=([^`]*)`"),
    ),
    "emulator": (
        declared("emulator/device/Options.cpp", r'^    \{"(\w+)",'),
        documented("docs/emulator.md", "`processors`", r"`(\w+)`"),
    ),
}

problems = []
for name, (code, manual) in TABLES.items():
    problems += [f"the {name} option {each} is not documented" for each in sorted(code - manual)]
    problems += [f"the {name} option {each} is not declared" for each in sorted(manual - code)]
sys.exit("\n".join(problems) or None)
