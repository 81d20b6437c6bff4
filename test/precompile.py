"""precompile.py DRIVER CACHE ARGUMENT...: runs gputaint-clang++ with precompiled vendor headers.

Clang parses CUDA's or HIP's headers again for the host and for each architecture, and for a typical
test that takes longer than everything else in the compile. lit.cfg.py therefore puts this script
on the tests' PATH under the driver's name. It precompiles those headers once for each set of flags,
keeps the results in the folder CACHE, and runs the real driver with flags that load them. The
object that comes out is the same as without them, which build/precompiled_headers.cu checks.

A command line with any word that is not listed below goes to the driver unchanged.
"""

import fcntl
import os
import re
import signal
import sys
import zlib

HEADERS = os.path.join(os.path.dirname(__file__), "Inputs", "precompiled.cu")

# These flags change how the headers are parsed, so each combination is precompiled apart.
PARSING_FLAG = r"-O[0-3]|-std=.*|-ffp-contract=.*|-fno-strict-aliasing|-mwavefrontsize64"
# These words make no difference to the headers. A macro is harmless unless it is the kind that the
# vendors' headers or the C library test.
HARMLESS_WORD = (
    r"--emulate|--gputaint-.*|-[cSgsw]|-g0|-emit-llvm|-fverify-intermediate-code|-cuid=.*"
    r"|-W(?!p,).*|-Rpass.*|-Qunused-arguments|-[IlL].+|-rdynamic|[^-].*\.(cu|o|so)"
    r"|-D(?!CU|HIP|NDEBUG)[A-Z].*"
)
FLAGS_WITH_HARMLESS_VALUE = ("-o", "-Xcuda-ptxas")
OTHER_THAN_PLAIN_LINK = r"-[cS]$|--.*-only$|-l(?!cu)|.*\.so$"
ARCHITECTURES_FLAG = r"--offload-arch=((?:(?:sm_\d+|gfx\w+),?)+)"

EMULATED_ARCHITECTURES = (set(), {"sm_90"}, {"gfx942"}, {"gfx1100"})


def is_current(path):
    """Whether the precompiled file is newer than every file that it was made from."""
    try:
        made = os.stat(path).st_mtime_ns
        with open(path + ".d") as rule:
            inputs = re.findall(r"(?:\\ |[^\s\\])+", rule.read())[1:]
        # A package manager gives new files old modification times, but cannot do that to ctime.
        return all(os.stat(name.replace("\\ ", " ")).st_ctime_ns < made for name in inputs)
    except FileNotFoundError:
        return False


def precompile(driver, cache, name, parsing, selection):
    """Returns the path of the precompiled headers, or None if the driver rejects the flags."""
    toolkits = [os.environ.get(variable) for variable in ("CUDA_PATH", "CUDA_HOME", "ROCM_PATH")]
    path = os.path.join(cache, f"{name}-{zlib.crc32(repr([parsing, toolkits]).encode()):08x}.pch")
    with open(path + ".lock", "w") as lock:
        # Another test may be making the same file.
        fcntl.flock(lock, fcntl.LOCK_EX)
        if is_current(path):
            return path
        command = [driver, *parsing, *selection, "-S", "-Xclang", "-emit-pch", HEADERS, "-o", path]
        command += ["-MD", "-MF", path + ".d", "-MT", "headers"]
        quiet = [(os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
        _, status = os.waitpid(os.posix_spawn(driver, command, os.environ, file_actions=quiet), 0)
        return None if status else path


def loading_flags(driver, cache, arguments):
    """Returns the flags that make this compile load precompiled headers, if it can use them."""
    parsing, architectures, sides = [], [], {"host", "device"}
    words = iter(arguments)
    for word in words:
        if word in FLAGS_WITH_HARMLESS_VALUE:
            next(words, None)
        elif only := re.fullmatch(r"--(?:cuda|offload)-(host|device)-only", word):
            sides = {only[1]}
        elif named := re.fullmatch(ARCHITECTURES_FLAG, word):
            architectures += named[1].split(",")
        elif re.fullmatch(PARSING_FLAG, word):
            parsing.append(word)
        elif not re.fullmatch(HARMLESS_WORD, word):
            return []
    if not any(word.endswith(".cu") for word in arguments):
        return []
    # For the emulator, the driver may replace the architectures with one that the emulator runs.
    if "--emulate" in arguments and set(architectures) not in EMULATED_ARCHITECTURES:
        return []

    # Each job is one run of clang's front end: its name for -Xarch_, the name of its precompiled
    # file, and the flags that select it.
    jobs = []
    if "host" in sides:
        is_hip = any(name.startswith("gfx") for name in architectures)
        first = [f"--offload-arch={name}" for name in architectures[:1]]
        jobs.append(("host", "hip" if is_hip else "cuda", ["--offload-host-only", *first]))
    if "device" in sides:
        for name in dict.fromkeys(architectures):
            jobs.append((name, name, ["--offload-device-only", f"--offload-arch={name}"]))
        if not architectures:
            jobs.append(("device", "default", ["--offload-device-only"]))
    # Clang tells each CUDA job about all architectures of the compile, in a macro.
    if numbers := sorted({int(n) for n in re.findall(r"sm_(\d+)", " ".join(architectures))}):
        listed = ",".join(f"{number}0" for number in numbers)
        parsing += ["-U__CUDA_ARCH_LIST__", f"-D__CUDA_ARCH_LIST__={listed}"]

    flags = []
    for job, name, selection in jobs:
        if path := precompile(driver, cache, name, parsing, selection):
            # -Xarch_ forwards one word, and -Wp is the only way to fit -include-pch into one.
            flags += [f"-Xarch_{job}", f"-Wp,-include-pch,{path}"]
    return flags


def main(driver, cache, *arguments):
    # -Wp would split a path at its commas.
    flags = [] if "," in cache else loading_flags(driver, cache, arguments)
    # Without this flag the linker reads all of LLVM's library, only to check that it has what the
    # emulator needs. The emulator's own link has checked that. Other libraries keep their check.
    if (
        flags
        and "--emulate" in arguments
        and not any(re.match(OTHER_THAN_PLAIN_LINK, word) for word in arguments)
    ):
        flags.append("-Wl,--allow-shlib-undefined")
    # Python ignores these signals, and the driver would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(driver, [driver, *arguments, *flags])


main(*sys.argv[1:])
