"""sarif_rules.py ROOT: fails unless SARIF explains and ranks each kind that the runtime reports."""

import json
import re
import subprocess
import sys
from pathlib import Path

source = (Path(sys.argv[1]) / "runtime/host/Finding.cpp").read_text()
kinds = [
    kind for kind in re.findall(r'^    \{"([a-z-]+)",', source, re.MULTILINE) if kind != "none"
]
assert "leak-to-host" in kinds and "untracked" in kinds, kinds
findings = [{"kind": kind, "count": 1} for kind in [*kinds, "of-a-later-release"]]
report = {"version": 1, "launches": 0, "allocations": [], "errors": ["x"], "findings": findings}
Path("kinds.json").write_text(json.dumps(report))
run = json.loads(subprocess.check_output(["gputaint", "report", "--sarif", "kinds.json"]))["runs"][
    0
]
rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}

for result in run["results"]:
    assert rules[result["ruleId"]]["defaultConfiguration"]["level"] == result["level"], result
assert "help" not in rules.pop("of-a-later-release")
assert set(rules) == {*kinds, "run-error"}
severities = {}
for kind, rule in rules.items():
    assert "help" in rule, f"tools/report/Rules.cpp has no row for {kind}"
    assert len(rule["help"]["text"]) > len(rule["fullDescription"]["text"]) > 0, kind
    severities[kind] = float(rule["properties"]["security-severity"])
    assert 0 < severities[kind] <= 10, kind
assert severities["leak-to-host"] >= 7 > severities["residue"] >= 4 > severities["untracked"]
assert "gputaint_declassify" in rules["leak-to-host"]["help"]["text"]
