"""Compares the findings on standard input with the comments of a source file.

usage: reported_lines.py SOURCE VENDOR

A line that ends in `// KIND` must have a finding of that kind, and `// VENDOR KIND` asks that for
one vendor. Any other finding is an error, and so is a case that fails. A finding's line is the
innermost one that its stack has in SOURCE.
"""

import pathlib
import re
import sys

source, vendor = pathlib.Path(sys.argv[1]), sys.argv[2]
wanted = set()
for number, line in enumerate(source.read_text().splitlines(), 1):
    comment = re.search(r"// (?:(cuda|hip) )?(secret-\w+)$", line)
    if comment and comment[1] in (None, vendor):
        wanted.add((number, comment[2]))

output = sys.stdin.read()
finding = rf"^gputaint: (?!summary)([\w-]+): .*?{re.escape(source.name)}:(\d+)"
findings = re.findall(finding, output, re.MULTILINE | re.DOTALL)
found = {(int(number), kind) for kind, number in findings}
problems = [f"line {number}: no {kind}" for number, kind in sorted(wanted - found)]
problems += [f"line {number}: {kind}" for number, kind in sorted(found - wanted)]
if problems or "FAIL" in output or "DONE" not in output:
    sys.exit("\n".join([output, *problems]))
