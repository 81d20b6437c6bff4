"""Reads the tables of common/Architectures.h. As a program, it prints a comma-separated list.

    architectures.py nvidia|suffixed|amd

`suffixed` gives the forms of NVIDIA's architectures that end in a letter. One build can hold only
one of an architecture and its family.
"""

import collections
import pathlib
import re
import sys

Nvidia = collections.namedtuple("Nvidia", "suffixes shared_kib shared_unit blocks warps")
TABLE = (pathlib.Path(__file__).parents[2] / "common/Architectures.h").read_text()
NVIDIA = {
    name: Nvidia(suffixes, *map(int, rest.split(",")))
    for name, suffixes, rest in re.findall(r'{"(sm_\d+)", *\d+, *"(\w*)",([\d, ]+)}', TABLE)
}
AMD = re.findall(r'{"(gfx\w+)"', TABLE)

if __name__ == "__main__":
    suffixed = [name + letter for name, row in NVIDIA.items() for letter in row.suffixes]
    print(",".join({"nvidia": NVIDIA, "suffixed": suffixed, "amd": AMD}[sys.argv[1]]))
