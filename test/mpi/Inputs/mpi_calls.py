"""mpi_calls.py HEADER DEFINED: lists the functions of a preprocessed mpi.h that need a row."""

import pathlib
import re
import sys

# A buffer, or a place for a request, a message or a communicator.
MATTERS = re.compile(r"\bvoid \*|\bMPI_(Request|Message|Comm) (\*|\w+\[)")
HARMLESS = re.compile(
    "|".join(
        [
            # Their pointers are the program's own bookkeeping.
            r"T_\w+|\w*attr\w*|Attr_\w+|\w*[Kk]eyval\w*|Register_datarep|Grequest_start",
            # They only name memory.
            r"Address|Get_address|Alloc_mem|Free_mem|Buffer_(at|de)tach|\w+tach_buffer|Win_detach",
            # The calls that made the window, or the other job, are reported.
            r"Win_shared_query|Comm_get_parent",
            # They move no data.
            r"Ibarrier|Barrier_init|\w*iflush\w*|\w+_(from|to)int|Abi_\w+",
        ]
    )
)

header, defined = (pathlib.Path(name).read_text() for name in sys.argv[1:])
functions = dict(re.findall(r"\bint MPI_(\w+) ?\(([^()]*)\)", " ".join(header.split())))
assert len(functions) > 300, "the header has not been understood"
missing = sorted(
    f"MPI_{name}"
    for name, parameters in functions.items()
    if MATTERS.search(re.sub(r" ?\*", " *", parameters))
    and not HARMLESS.fullmatch(name.removesuffix("_c"))
    and f"MPI_{name}" not in defined.split()
)
print(*missing)
sys.exit(bool(missing))
