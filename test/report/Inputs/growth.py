"""Times `gputaint report` on reports of a given size, and of ten times that size."""

import json
import pathlib
import resource
import subprocess
import sys

# Ten times the work takes about ten times as long if it is linear, and a hundred if quadratic.
MAX_RATIO = 25
# A shorter time is mostly noise.
LEAST_SECONDS = 0.02


def frame(line):
    return {"function": "f", "file": "long.cu", "line": line + 1}


def finding(line, **fields):
    return {"kind": "leak-to-host", "count": 1, "stack": [frame(line)], **fields}


def chain(count):
    """Makes a report in which one secret is copied through many buffers."""
    steps = [{**frame(i), "text": "copied"} for i in range(count)]
    nodes = [{"id": i + 1, "kind": "buffer", "name": f"allocation {i}"} for i in range(count)]
    edges = [{"from": i, "to": i + 1} for i in range(1, count)]
    return {
        "findings": [finding(0, routes=[{"source": "key", "steps": steps}])],
        "flows": {"nodes": nodes, "edges": edges},
    }


def findings(count):
    return {"findings": [finding(i) for i in range(count)]}


def names(count):
    """Makes findings with different secrets at one place, which all merge into one finding."""
    return {"findings": [finding(0, sources=[f"request {i}"]) for i in range(count)]}


def allocations(count):
    return {"allocations": [{"index": i, "size": 4, "tainted": [[0, 4]]} for i in range(5 * count)]}


def seconds(shape, count, options):
    report = {"version": 1, "launches": 1, "findings": [], "allocations": [], **shape(count)}
    pathlib.Path("report.json").write_text(json.dumps(report))
    pathlib.Path("long.cu").write_text("f();\n" * count)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(["gputaint", "report", *options, "report.json", "-o", "out"], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    count = int(sys.argv[1])
    for shape in (chain, findings, names, allocations):
        for options in ([], ["--json"], ["--sarif"], ["--html"]):
            small, large = (seconds(shape, size, options) for size in (count, 10 * count))
            print(shape.__name__, *options, f"{small:.3f} s, {large:.3f} s", flush=True)
            if large > MAX_RATIO * max(small, LEAST_SECONDS):
                sys.exit("that is more than linear")


main()
