"""folders.py ROOT PAGE: compares the table of folders in PAGE with the #include lines under ROOT.

A row of the table is one part of the project, and names one or more folders. A part may include the
parts in its last column, whatever those may include, and the folders in SHARED. This script prints
each difference between the table and the code, and exits with 1 if there is any.
"""

import graphlib
import pathlib
import re
import sys

SHARED = {"common/", "common/abi/", "include/", "include/gputaint/"}
# The programs in these folders use gputaint, and are not parts of it.
USERS = {"bench", "examples", "scripts", "test"}
SOURCE_SUFFIXES = {".c", ".cpp", ".cu", ".def", ".h"}
FOLDER = r"`([-\w/]+/)`"


def read_table(page):
    """Returns each folder's part, and each part's dependencies. A part's first folder names it."""
    table = page.read_text().partition("| Folder | One job | Depends on |")[2].partition("\n\n")[0]
    part_of, listed = {}, {}
    for folders, dependencies in re.findall(r"^\| (`.*?) \|.*\| (.*) \|$", table, re.MULTILINE):
        folders = re.findall(FOLDER, folders)
        part_of |= dict.fromkeys(folders, folders[0])
        listed[folders[0]] = set(re.findall(FOLDER, dependencies))
    return part_of, {part: {part_of.get(f, f) for f in used} for part, used in listed.items()}


def sources(root, listed_folders):
    """Returns the product's source files, and those of any other folder that the table names."""
    files = {path for folder in listed_folders for path in (root / folder).glob("*")}
    for top in root.iterdir():
        if top.name not in USERS and not top.name.startswith((".", "build")):
            files |= set(top.rglob("*"))
    return sorted(path for path in files if path.suffix in SOURCE_SUFFIXES)


def included_files(root, source):
    """Yields the project's own files that this one includes, from its folder or from the root."""
    for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', source.read_text(), re.MULTILINE):
        found = [base / name for base in (source.parent, root) if (base / name).is_file()]
        if found:
            yield found[0].resolve()


def differences(root, page):
    part_of, listed = read_table(page)

    def part_holding(path):
        folder = f"{path.parent.relative_to(root)}/"
        return part_of.get(folder, folder)

    # `allowed` is what each part may include. The order puts a part after its dependencies.
    allowed = {}
    try:
        for part in graphlib.TopologicalSorter(listed).static_order():
            direct = listed.get(part, set())
            allowed[part] = direct.union(*(allowed[dependency] for dependency in direct))
    except graphlib.CycleError as error:
        yield "the table has a cycle: " + " <- ".join(error.args[1])
        return

    for folder in part_of:
        if not (root / folder).is_dir():
            yield f"the table names {folder}, which does not exist"

    unused = {(part, dependency) for part, direct in listed.items() for dependency in direct}
    for source in sources(root, part_of):
        part = part_holding(source)
        if part not in listed:
            yield f"the table has no row for {part}"
            continue
        for header in included_files(root, source):
            other = part_holding(header)
            unused.discard((part, other))
            is_free = other == part or (other in SHARED and part not in SHARED)
            if not is_free and other not in allowed[part]:
                what = f"{source.relative_to(root)} includes {header.relative_to(root)}"
                yield f"{what}, but {part} does not depend on {other}"
    for part, dependency in sorted(unused):
        yield f"the table says that {part} depends on {dependency}, but it includes none of it"
    for part in sorted(SHARED & listed.keys()):
        if allowed[part] - SHARED:
            yield f"every part may use {part}, so its dependencies make a cycle"


if __name__ == "__main__":
    found = dict.fromkeys(differences(*(pathlib.Path(word).resolve() for word in sys.argv[1:])))
    print("\n".join(found))
    sys.exit(bool(found))
