"""walk_nvcc_help.py NVCC: fails on an option of `NVCC --help` that gputaint-nvcc lacks.

Each option must be in the table under both its names. With each value that nvcc allows, it must
then be taken, or be refused with a reason.
"""

import re
import subprocess
import sys

HEADING = re.compile(r"^(--[\w-]+)(.*?)\s+\(?(--?[\w-]+)\)? *$", re.MULTILINE)
# The table takes the names of architectures as they come. nvcc_agrees.test checks those.
ARCHITECTURES = {"--gpu-architecture", "--gpu-code"}
# nvcc's help shows no value for these, though they take one.
UNMARKED = {"--dependency-output", "--qpp-config"}


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False)


def values_of(name, placeholder, description):
    if not placeholder and name not in UNMARKED:
        return [None]
    if name == "--options-file":
        return ["/dev/null"]
    if choices := re.fullmatch(r"[{\[](.*)[}\]]", placeholder):
        return re.split("[|,]", choices[1])
    allowed = re.search(r"Allowed values for this option:([^.]*)", description)
    return re.findall("'(.*?)'", allowed[1]) if allowed and name not in ARCHITECTURES else ["4"]


def main():
    text = run(sys.argv[1], "--help").stdout
    listed = run("gputaint-nvcc", "--help").stdout
    headings = list(HEADING.finditer(text))
    assert len(headings) == len(re.findall("^--", text, re.MULTILINE)) > 100
    problems = []
    for heading in headings:
        name, placeholder, short = heading[1], heading[2].strip(), heading[3]
        if f"  {name} (-{short.lstrip('-')})\n" not in listed:
            problems.append(f"the table lacks {name} ({short})")
        description = text[heading.end() :].split("\n--")[0]
        for value in values_of(name, placeholder, description):
            for words in (
                ([name], [short]) if value is None else ([name, value], [f"{short}={value}"])
            ):
                # With this option, the command line is parsed and nothing is built.
                result = run("gputaint-nvcc", "--list-gpu-code", *words)
                if result.returncode and not re.search(r"is not supported: \w", result.stderr):
                    problems.append(f"{' '.join(words)}: {result.stderr.strip()}")
    sys.exit("\n".join(problems) or None)


main()
