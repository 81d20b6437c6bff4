"""Checks the runtime against a byte-level model, with random host programs.

In every mode a program must end, read the data that the model predicts, and get the error codes of
mode off. Where it is tracked, its taint and its leaked bytes must be the model's, and nothing may
be `untracked`. host_generator.py makes the programs, and host_programs.cu runs many in one process.
"""

import argparse
import collections
import concurrent.futures
import functools
import json
import os
import pathlib
import signal
import subprocess
import sys
import tempfile

from host_generator import Program
from host_model import DEVICE, MAPPED, PINNED, POOLED, VARIANT

HERE = pathlib.Path(__file__).parent
INACTIVE = "1"
LEAKS = ("leak-to-host", "leak-to-mapped", "leak-to-sink", "leak-to-other")
# Successive batches run in the process itself, in a forked worker that calls exit, and in one that
# calls _exit.
ENDINGS = [[], ["exit"], ["_exit"]]


def build(options, mode):
    name = f"{options.target}.{mode}" + ".labels" * (options.labels and mode != "off")
    binary = pathlib.Path(options.keep, name).absolute()
    if not binary.exists():
        command = [options.compiler, "--emulate", "-std=c++17", "-O1", "-w", f"-I{HERE.parent}"]
        command += [f"--offload-arch={options.target}", f"--gputaint-mode={mode}", *options.flag]
        command += ["--gputaint-labels=on"] * options.labels
        command += [HERE / "host_programs.cu", "-o", binary]
        subprocess.run(command + ["-lcuda"] * options.target.startswith("sm_"), check=True)
    return binary


def run(options, mode, programs, ending):
    """Returns the exit status or None for a hang, each program's lines, the reports and stderr."""
    with tempfile.TemporaryDirectory() as folder:
        settings = ":".join([f"report={folder}/report.json", "exitcode=0", *options.option])
        process = subprocess.Popen(
            [build(options, mode), *ending],
            env=os.environ | {"GPUTAINT_OPTIONS": settings},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        try:
            text = "".join(program.text() for program in programs)
            output, errors = process.communicate(text, options.timeout + len(programs) / 2)
            status = process.returncode
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            (output, errors), status = process.communicate(), None
        reports = [json.loads(path.read_text()) for path in pathlib.Path(folder).iterdir()]
    *finished, rest = output.split("end\n")
    return status, [part.splitlines() for part in finished], reports, errors + rest


def expected_status(command, mode, status_in_mode_off):
    if command.name in ("mark", "declassify", "allow", "allow_only", "forbid", "taint"):
        return "0" if mode in ("track", "both") else INACTIVE
    if command.name == "erase":
        return INACTIVE if mode == "off" else "0"
    if command.name == "misuse" and status_in_mode_off == "0":
        return "an error"
    return status_in_mode_off if command.name in ("misuse", "last_error") else "0"


def check_lines(program, mode, lines, lines_in_mode_off):
    """Returns the first difference between a program's output and the model's, or None."""
    rows = zip(program.commands, lines, lines_in_mode_off, strict=True)
    for number, (command, line, line_in_mode_off) in enumerate(rows, 1):
        status, got = line.split(" ")
        if status != (wanted := expected_status(command, mode, line_in_mode_off.split(" ")[0])):
            return f"command {number} ({command}) gives status {status}, not {wanted}"
        if command.result and got != (wanted := command.result[VARIANT[mode]]):
            at = len(os.path.commonprefix([got, wanted])) // 2
            got, wanted = (text[2 * at : 2 * at + 2] for text in (got, wanted))
            return f"command {number} ({command}) reads {got} in byte {at}, not {wanted}"
    return None


def check_reports(programs, mode, reports):
    """Returns the first difference between the findings of a process and the model's, or None."""
    found = collections.Counter()
    for finding in (finding for report in reports for finding in report["findings"]):
        kind = finding["kind"]
        if kind not in (*LEAKS, "residue"):
            return f"it reports {kind}: {finding.get('reason', '')}"
        found[kind] += finding["bytes"]
    erased = sum(each["erased"] for report in reports for each in report["allocations"])

    def total(field):
        return sum((getattr(each.model, field) for each in programs), collections.Counter())

    tracks = mode in ("track", "both")
    for kind in LEAKS:
        if found[kind] != (wanted := total("leaked")[kind] * tracks):
            return f"{kind} has {found[kind]} bytes, not {wanted}"

    # A report need not count mapped memory in bytes, nor pinned bytes that are already zero.
    released, nonzero = total("released"), total("released_nonzero")
    least = released[DEVICE] + released[POOLED]
    most = least + released[PINNED] + released[MAPPED]
    if mode == "both" and not least <= erased <= most:
        return f"{erased} secret bytes are erased, not {least} to {most}"
    least, most = (least + nonzero[PINNED], most) if mode == "track" else (0, 0)
    if not least <= found["residue"] <= most:
        return f"residue has {found['residue']} bytes, not {least} to {most}"
    return None


def check_together(options, programs, ending):
    """Runs programs in one process of each mode. Returns None, or seeds and what is wrong."""
    seeds, in_mode_off = [program.seed for program in programs], None
    for mode in ["off", *options.modes]:
        status, outputs, reports, errors = run(options, mode, programs, ending)
        in_mode_off = in_mode_off or outputs
        for program, lines, reference in zip(programs, outputs, in_mode_off, strict=False):
            if problem := check_lines(program, mode, lines, reference):
                return [program.seed], f"in mode {mode}, {problem}"
        if status != 0 or len(outputs) != len(programs):
            problem = "it hangs" if status is None else f"status {status}:\n{errors[-3000:]}"
            return seeds[len(outputs) :][:1] or seeds, f"in mode {mode}, {problem}"
        if problem := check_reports(programs, mode, reports):
            return seeds, f"in mode {mode}, {problem}"
    return None


def check_batch(options, number, seeds):
    """Returns how many programs are not known to be good, a message, and the leaked bytes."""
    programs = [Program(seed, options.labels) for seed in seeds]
    ending = ENDINGS[number % len(ENDINGS)]
    leaked = sum(program.model.leaked.total() for program in programs)
    if not (failure := check_together(options, programs, ending)):
        return 0, "", leaked
    # A report covers a whole process, so the program to blame is found by halving.
    while len(failure[0]) > 1:
        middle = len(programs) // 2
        for half in (programs[:middle], programs[middle:]):
            if narrower := check_together(options, half, ending):
                programs, failure = half, narrower
                break
        else:
            break
    blamed, problem = failure
    where = f"seed {blamed[0]}" if len(blamed) == 1 else f"seeds {blamed[0]} to {blamed[-1]}"
    worker = f", in a worker that calls {ending[0]}" if ending else ""
    return len(seeds), f"{where} (batch from {seeds[0]}{worker}): {problem}", leaked


def check_all(options):
    pathlib.Path(options.keep).mkdir(parents=True, exist_ok=True)
    seeds = range(options.first, options.first + options.count)
    batches = [seeds[at : at + options.batch] for at in range(0, len(seeds), options.batch)]
    bad = leaked = 0
    with concurrent.futures.ProcessPoolExecutor(options.jobs) as pool:
        list(pool.map(functools.partial(build, options), ["off", *options.modes]))
        check = functools.partial(check_batch, options)
        for count, message, size in pool.map(check, range(len(batches)), batches):
            if message:
                print(message, flush=True)
            bad, leaked = bad + count, leaked + size
    print(f"programs: {len(seeds) - bad} good, {bad} bad or in a bad batch; {leaked} bytes leaked")
    return 1 if bad else 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compiler", nargs="?", default="gputaint-clang++")
    parser.add_argument("--target", default="sm_90")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--batch", type=int, default=100, help="programs in one process")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    modes = ["erase", "track", "both"]
    parser.add_argument("--modes", nargs="+", choices=modes, default=modes, help="besides off")
    parser.add_argument("--labels", action="store_true", help="tells three secrets apart")
    parser.add_argument("--flag", action="append", default=[], help="for the compiler")
    parser.add_argument("--option", action="append", default=[], help="for GPUTAINT_OPTIONS")
    parser.add_argument("--timeout", type=int, default=30, help="seconds that count as a hang")
    parser.add_argument("--keep", metavar="FOLDER", help="keeps the binaries, and uses them again")
    parser.add_argument("--show", type=int, metavar="SEED", help="prints a program")
    options = parser.parse_args()
    if options.show is not None:
        print(Program(options.show, options.labels).text(), end="")
        return 0
    with tempfile.TemporaryDirectory() as folder:
        options.keep = options.keep or folder
        return check_all(options)


if __name__ == "__main__":
    sys.exit(main())
