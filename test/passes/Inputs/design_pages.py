"""Checks the examples of IR in Markdown pages against what the pass really does.

usage: design_pages.py PAGE.md... -- COMMAND...

An example is a line `<!-- opt: FLAGS -->` and the two fenced blocks after it. The first block is
the input of COMMAND, which also gets FLAGS. The second must be an excerpt of the output:

- Indentation, blank lines and lines that start with `;` are ignored on both sides.
- A line that starts with `; ...` stands for any number of lines.
- Within a line, `...` stands for any text.
"""

import pathlib
import re
import shlex
import subprocess
import sys

DIRECTIVE = re.compile(r"<!-- *opt:(.*?)-->")
BLOCK = re.compile(r"^```\w*\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def code_lines(text):
    lines = (" ".join(line.split()) for line in text.splitlines())
    return [line for line in lines if line and not line.startswith(";")]


def find_run(run, lines, start):
    """Returns the index after the first match of `run` in `lines[start:]`, or None."""
    patterns = [re.compile(".*".join(map(re.escape, line.split("...")))) for line in run]
    for first in range(start, len(lines) - len(run) + 1):
        if all(pattern.fullmatch(lines[first + i]) for i, pattern in enumerate(patterns)):
            return first + len(run)
    return None


def check_example(command, before, after):
    """Returns what is wrong with one example, or None."""
    result = subprocess.run(command, input=before, capture_output=True, text=True, check=False)
    output = result.stderr + result.stdout
    if result.returncode != 0:
        return f"the command failed:\n{output}"
    runs = [code_lines(part) for part in re.split(r"(?m)^\s*; \.\.\..*$", after)]
    if not any(runs):
        return "the second block shows nothing"
    lines, position = code_lines(output), 0
    for run in runs:
        position = find_run(run, lines, position)
        if position is None:
            return "\n".join(["these lines are not in the output:", *run, "\nIt is:", output])
    return None


def main():
    separator = sys.argv.index("--")
    pages, command = sys.argv[1:separator], sys.argv[separator + 1 :]
    failed = False
    for page in map(pathlib.Path, pages):
        text = page.read_text()
        for directive in DIRECTIVE.finditer(text):
            blocks = BLOCK.findall(text, directive.end())
            if len(blocks) < 2:
                problem = "expected two fenced blocks"
            else:
                problem = check_example(command + shlex.split(directive[1]), *blocks[:2])
            line = text.count("\n", 0, directive.start()) + 1
            print(f"{page.name}:{line}: {problem or 'matches'}")
            failed |= problem is not None
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
