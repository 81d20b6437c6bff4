"""vendor_calls.py TABLE VENDOR RUNTIME LIBRARY...: compares the table with real symbols."""

import pathlib
import re
import subprocess
import sys

# A function with one of these words in its name may move, expose or free memory, or start work.
SUSPECT = re.compile(
    "Memcpy|Memset|Malloc|MemAlloc|HostAlloc|Free|Launch|Ipc|Export|Import|Map|Unmap|HostRegister"
    "|Prefetch|Discard|Decompress|WriteValue|BatchMemOp|MulticastBind|ProcAddress|EntryPoint"
    "|DeviceReset|CtxReset$|CtxReset_|CtxDestroy|Instantiate|ExecUpdate|AddNode|LoadData|ModuleLoad"
    "|Array(3D)?Create|ObjectCreate|BindTexture|HandleForAddress|BeginCapture|RetainAllocation"
)
# These only ask about such things, set flags for them, or concern no memory.
HARMLESS = re.compile(
    "GetParams|MapFlags|Semaphore|EventHandle|TensorMap|GetAllocation|GreenCtx|BatchMemOpNode"
    "|hipCtxDestroy|hipDevicePrimaryCtxReset|UserObject|Graphics.*Unmap|GLUnmap|TexRefGet"
)
TWIN = re.compile("_(ptsz|ptds|spt)$")


def symbols(*files):
    listing = subprocess.check_output(["llvm-nm", "-D", "--defined-only", "-j", *files], text=True)
    return {line.partition("@")[0] for line in listing.split()}


def rows(table, vendor):
    """Yields the vendor's names in some text of the table, twins included."""
    for kind, fields in re.findall(r"^(BOTH|CUDA|HIP)\((.*)\)$", table, re.MULTILINE):
        if kind not in ("BOTH", vendor.upper()):
            continue
        names = fields.split(", ")
        name = names[kind == "BOTH" and vendor == "hip"]
        twin = names[2 if kind == "BOTH" else 1]
        yield name
        if twin != "_none":
            yield name + (twin if vendor == "cuda" else "_spt")


table, vendor, runtime, *libraries = sys.argv[1:]
with_handler, _, without = pathlib.Path(table).read_text().partition("VENDOR_CALLS_OF_NO_HANDLER")
handled = set(rows(with_handler, vendor))
listed = handled | set(rows(without, vendor))
real = {name for name in symbols(*libraries) if re.match("_*(cu|hip)|_Z2.hip", name)}
assert len(real) > 300, "these are not the vendor's libraries"

problems = [
    f"{name} has no row"
    for name in sorted(real - listed)
    if TWIN.sub("", name) in handled or (SUSPECT.search(name) and not HARMLESS.search(name))
]
problems += [f"the runtime lacks {name}" for name in sorted(handled - symbols(runtime))]
print("\n".join(problems))
sys.exit(bool(problems))
