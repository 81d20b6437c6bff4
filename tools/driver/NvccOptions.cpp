//===- NvccOptions.cpp - The table of nvcc's options ----------------------===//
//
// Every option of nvcc 12.8 to 13.0 has a row here, in the order of its help.
// test/tools/nvcc_table.test fails on one that has none, and
// `gputaint-nvcc --help` prints the table.
//
//===----------------------------------------------------------------------===//

#include "tools/driver/NvccOptions.h"

namespace gputaint {
namespace {

using enum NvccOption::FormTy;
using enum NvccOption::EffectTy;

constexpr char Boolean[] = "true|false";

// The reasons that several rows share.
constexpr char OnlyWindows[] = "it is for Windows";
constexpr char OnlyBuildTime[] = "it changes only how long the build takes";
constexpr char OnlySpeed[] = "it changes only the speed of the code";
constexpr char OnlySize[] = "it changes only the size of the program";
constexpr char OnlyMessages[] = "it is about messages that only nvcc has";
constexpr char ClangAllows[] = "clang always allows this";
constexpr char NotRun[] = "that tool is not run";
constexpr char NoNvvm[] = "clang does not make NVIDIA's intermediate code";
constexpr char NoScripts[] = "gputaint writes no linker scripts";

// clang-format off
constexpr NvccOption Options[] = {
  // Where the build stops.
  {"cuda", Flag, "", Refused, "clang makes no C++ file from a CUDA file"},
  {"cubin", Flag, "", Steps, "writes the machine code of one architecture"},
  {"fatbin", Flag, "", Steps, "writes the device code of all architectures"},
  {"ptx", Flag, "", Steps, "writes the PTX of one architecture"},
  {"optix-ir", Flag, "", Refused, NoNvvm},
  {"ltoir", Flag, "", Refused, NoNvvm},
  {"preprocess* E*", Flag, "", Steps, "preprocesses, as for the device"},
  {"generate-dependencies M*", Flag, "", Sources, "-M"},
  {"generate-nonsystem-dependencies MM*", Flag, "", Sources, "-MM"},
  {"generate-dependencies-with-compile MD*", Flag, "", Sources, "-MD"},
  {"generate-nonsystem-dependencies-with-compile MMD*", Flag, "", Sources, "-MMD"},
  {"dependency-output MF*", Value, "", Sources, "-MF %"},
  {"generate-dependency-targets MP*", Flag, "", Sources, "-MP"},
  {"compile* c*", Flag, "", Steps, "writes objects"},
  {"device-c dc", Flag, "", Combined, "-rdc=true -c"},
  {"device-w dw", Flag, "", Combined, "-rdc=false -c"},
  {"device-link dlink", Flag, "", Steps, "links relocatable device code into an object"},
  {"link*", Flag, "", Steps, "links, which is the default"},
  {"lib*", Flag, "", Steps, "writes an archive"},
  {"run", Flag, "", Steps, "links and runs the program"},

  // Files and paths.
  {"output-file o*", Value, "", Steps, "names the output"},
  {"pre-include include*", List, "", Sources, "-include %"},
  {"objdir-as-tempdir objtemp", Flag, "", Harmless, "it moves only temporary files"},
  {"library* l*+", List, "", Linker, "-l%"},
  {"define-macro* D*+", List, "", Sources, "-D%"},
  {"undefine-macro* U*+", List, "", Sources, "-U%"},
  {"include-path I*+", List, "", Sources, "-I%"},
  {"system-include isystem*", List, "", Sources, "-isystem %"},
  {"library-path L*+", List, "", Linker, "-L%"},
  {"output-directory odir", Value, "", Steps, "names the folder of the output"},
  {"compiler-bindir ccbin", Value, "", Harmless, "clang compiles and links the host code"},
  {"allow-unsupported-compiler", Flag, "", Harmless, "clang compiles the host code"},
  {"archiver-binary arbin", Value, "", Steps, "names the program that --lib runs"},
  {"cudart", Value, "", Harmless, "gputaint links the libcudart that its runtime needs"},
  {"cudadevrt", Value, "", Harmless, "kernels cannot launch kernels, so it is not needed"},
  {"libdevice-directory ldir*", Value, "", Refused, "name the whole toolkit with --cuda-path"},
  {"target-directory target-dir", Value, "x86_64-linux", Harmless, "it is the default"},
  {"", Value, "", Refused, "gputaint builds for x86_64-linux only"},
  {"use-local-env", Flag, "", Harmless, OnlyWindows},
  {"force-cl-env-setup", Flag, "", Harmless, OnlyWindows},

  // The compiler and the linker.
  {"profile* pg*", Flag, "", Host, "-pg"},
  {"debug* g*", Flag, "", Host, "-g"},
  {"device-debug G", Flag, "", Combined, "debug information in device code, at -O0"},
  {"generate-line-info lineinfo", Flag, "", Combined, "line tables in device code"},
  {"optimization-info opt-info", List, "inline", Cuda, "-Xarch_device -Rpass=inline"},
  {"optimize* O*+", Value, "", Host, "-O%"},
  // ptxas takes each level of fast compilation with only one of -O.
  {"Ofast-compile Ofc", Value, "0", Harmless, "it is the default"},
  {"", Value, "max", Cuda, "-Xcuda-ptxas -O0 -Xcuda-ptxas -Ofc=%"},
  {"", Value, "mid|min", Cuda, "-Xcuda-ptxas -O1 -Xcuda-ptxas -Ofc=%"},
  {"dopt", Value, "on", Combined, "optimises device code even with -G"},
  {"dlink-time-opt dlto", Flag, "", Combined, "-rdc=true, with no optimisation across files"},
  {"lto*", Flag, "", Combined, "-dlto"},
  {"gen-opt-lto", Flag, "", Harmless, OnlySpeed},
  {"ftemplate-backtrace-limit?", Value, "NUMBER", Cxx, "-ftemplate-backtrace-limit=%"},
  {"ftemplate-depth?", Value, "NUMBER", Cxx, "-ftemplate-depth=%"},
  {"no-exceptions noeh", Flag, "", Cxx, "-fno-exceptions"},
  {"shared*", Flag, "", Linker, "-shared"},
  {"x*+", Value, "c|c++|cu|cuda", Steps, "names the language of every source"},
  {"std?", Value, "c++03|c++11|c++14|c++17|c++20|c++23", Cxx, "-std=%"},
  {"no-host-device-initializer-list nohdinitlist", Flag, "", Harmless, ClangAllows},
  {"no-host-device-move-forward nohdmoveforward", Flag, "", Harmless, ClangAllows},
  {"expt-relaxed-constexpr", Flag, "", Combined, "defines its macro; clang always allows this"},
  {"extended-lambda", Flag, "", Combined, "defines its macro; clang always allows this"},
  {"expt-extended-lambda", Flag, "", Combined, "--extended-lambda"},
  {"machine m*", Value, "64", Harmless, "it is the default"},
  {"m64*", Flag, "", Harmless, "it is the default"},

  // Options for the tools. nvcc's help leaves out the last five.
  {"compiler-options Xcompiler", List, "", Combined, "options for host code"},
  {"linker-options Xlinker*", List, "", Linker, "-Xlinker %"},
  {"archive-options Xarchive", List, "", Steps, "options for the program that --lib runs"},
  {"ptxas-options Xptxas", List, "", Cuda, "-Xcuda-ptxas %"},
  {"nvlink-options Xnvlink", List, "", Linker, "-Xoffload-linker %"},
  {"fatbin-options Xfatbin", List, "-compress-all|--compress-all", Harmless, OnlySize},
  {"", List, "", Cuda, "-Xcuda-fatbinary %"},
  {"cudafe-options Xcudafe", List, "", Harmless, NotRun},
  {"cicc-options Xcicc", List, "", Harmless, NotRun},
  {"nvasm-options Xnvasm", List, "", Harmless, NotRun},
  {"nvdisasm-options Xnvdisasm", List, "", Harmless, NotRun},

  // The compiler driver itself.
  {"static-global-template-stub", Value, Boolean, Harmless, "a program has one definition of each kernel"},
  {"device-entity-has-hidden-visibility", Value, Boolean, Harmless, "all of a program's libraries share one libcudart"},
  {"forward-unknown-to-host-compiler", Flag, "", Combined, "unknown options are for host code"},
  {"forward-unknown-to-host-linker", Flag, "", Combined, "unknown options are for the link"},
  {"forward-unknown-opts", Flag, "", Combined, "unknown options are for host code and the link"},
  {"dont-use-profile noprof", Flag, "", Harmless, "nvcc.profile is never read"},
  {"dryrun", Flag, "", Steps, "prints the commands, and runs none"},
  {"verbose* v*", Flag, "", Steps, "prints the commands"},
  {"threads t?+", Value, "NUMBER", Harmless, OnlyBuildTime},
  {"split-compile", Value, "NUMBER", Harmless, OnlyBuildTime},
  {"split-compile-extended", Value, "NUMBER", Harmless, OnlyBuildTime},
  {"fdevice-syntax-only", Flag, "", Harmless, OnlyBuildTime},
  {"fdevice-time-trace", Value, "", Refused, "nvcc's phases are not run; use -Xcompiler -ftime-trace"},
  {"keep", Flag, "", Combined, "keeps clang's intermediate files"},
  {"keep-dir", Value, "", Steps, "names the folder for --keep"},
  {"save-temps*", Flag, "", Combined, "--keep"},
  {"clean-targets clean", Flag, "", Refused, "gputaint removes no files; remove them in the build"},
  {"time*", Value, "", Refused, "nvcc's phases are not run; use -Xcompiler -ftime-trace"},
  {"run-args", List, "", Steps, "arguments for --run"},
  {"input-drive-prefix idp", Value, "", Harmless, OnlyWindows},
  {"dependency-drive-prefix ddp", Value, "", Harmless, OnlyWindows},
  {"drive-prefix dp", Value, "", Harmless, OnlyWindows},
  {"dependency-target-name MT*", Value, "", Sources, "-MT %"},
  {"no-align-double", Flag, "", Harmless, "it is for 32-bit hosts"},
  {"no-device-link nodlink", Flag, "", Steps, "links no device code"},

  // Device code.
  {"gpu-architecture arch", Value, "", Combined, "names an architecture, or all, all-major or native"},
  {"gpu-code code", List, "", Combined, "names the machine code and PTX to embed"},
  {"generate-code gencode", Value, "", Combined, "-arch and -code as a pair, which may be repeated"},
  {"relocatable-device-code rdc", Value, Boolean, Combined, "device code may call that of other files"},
  {"entries e*", List, "", Harmless, OnlySize},
  {"maxrregcount", Value, "NUMBER", Cuda, "-Xcuda-ptxas -maxrregcount=%"},
  {"use_fast_math", Flag, "", Combined, "approximate functions, -ftz=true, -prec-div=false and -prec-sqrt=false"},
  {"ftz", Value, Boolean, Combined, "flushes denormal floats to zero"},
  {"prec-div", Value, Boolean, Combined, "rounds the division of floats exactly"},
  {"prec-sqrt", Value, Boolean, Combined, "rounds the square root of floats exactly"},
  {"fmad", Value, Boolean, Combined, "fuses multiplies and adds"},
  {"extra-device-vectorization", Flag, "", Harmless, OnlySpeed},
  {"default-stream", Value, "legacy|null|per-thread", Combined, "chooses the default stream"},

  // The rest.
  {"disable-warnings w*", Flag, "", Sources, "-w"},
  {"keep-device-functions", Flag, "", Harmless, "clang always keeps them"},
  {"source-in-ptx src-in-ptx", Flag, "", Harmless, "it adds only comments"},
  {"restrict", Flag, "", Harmless, OnlySpeed},
  {"Wreorder*", Flag, "", Cxx, "-Wreorder"},
  {"Wdefault-stream-launch", Flag, "", Harmless, OnlyMessages},
  {"Wmissing-launch-bounds", Flag, "", Harmless, OnlyMessages},
  {"Wext-lambda-captures-this", Flag, "", Harmless, OnlyMessages},
  {"Wno-deprecated-declarations*", Flag, "", Sources, "-Wno-deprecated-declarations"},
  {"Wno-deprecated-gpu-targets", Flag, "", Harmless, OnlyMessages},
  {"Werror?", List, "all-warnings", Sources, "-Werror"},
  {"", List, "reorder|deprecated-declarations", Sources, "-Werror=%"},
  {"", List, "cross-execution-space-call", Harmless, "clang always rejects these calls"},
  {"", List, "default-stream-launch|missing-launch-bounds|ext-lambda-captures-this", Harmless, OnlyMessages},
  {"resource-usage res-usage", Flag, "", Cuda, "-Xcuda-ptxas -v"},
  {"extensible-whole-program ewp", Flag, "", Refused, "clang has no such mode; use -rdc=true"},
  {"no-compress", Flag, "", Harmless, OnlySize},
  {"qpp-config", Value, "", Refused, "gputaint builds for x86_64-linux only"},
  {"compile-as-tools-patch astoolspatch", Flag, "", Refused, "code for NVIDIA's tools cannot be tracked or erased"},
  {"list-gpu-code code-ls", Flag, "", Steps, "lists the real architectures"},
  {"list-gpu-arch arch-ls", Flag, "", Steps, "lists the virtual architectures"},
  {"display-error-number err-no", Flag, "", Harmless, OnlyMessages},
  {"no-display-error-number no-err-no", Flag, "", Harmless, OnlyMessages},
  {"diag-error", List, "", Harmless, OnlyMessages},
  {"diag-suppress", List, "", Harmless, OnlyMessages},
  {"diag-warn", List, "", Harmless, OnlyMessages},
  {"host-linker-script hls", Value, "", Refused, NoScripts},
  {"augment-host-linker-script aug-hls", Flag, "", Refused, NoScripts},
  {"relocatable-link host-relocatable-link r*", Flag, "", Steps, "joins objects into one, whose device code is still to be linked"},
  {"brief-diagnostics brief-diag", Value, "true", Sources, "-fno-caret-diagnostics"},
  {"", Value, "false", Sources, "-fcaret-diagnostics"},
  {"jump-table-density jtd", Value, "NUMBER", Harmless, OnlySpeed},
  {"relocatable-ptx reloc-ptx", Flag, "", Refused, "clang keeps no PTX for relocatable code"},
  {"device-stack-protector", Value, "false", Harmless, "it is the default"},
  {"", Value, "true", Refused, "clang has no stack protector for device code"},
  {"compress-mode", Value, "default|size|speed|balance|none", Harmless, OnlySize},
  {"frandom-seed*", Value, "", Harmless, "clang's names are never random"},
  {"sanitize", Value, "", Refused, "clang cannot instrument code for Compute Sanitizer"},
  {"jobserver", Flag, "", Harmless, OnlyBuildTime},
  {"help* h*", Flag, "", Steps, "prints this"},
  {"version* V*", Flag, "", Steps, "prints the toolkit's version"},
  {"options-file optf", List, "", Combined, "reads options from files"},

  // nvcc lacks these, which are clang's.
  {"Rpass*", Value, "", Sources, "-Rpass=%"},
  {"Rpass-missed*", Value, "", Sources, "-Rpass-missed=%"},
  {"Xclang*", Value, "", Sources, "-Xclang %"},
  {"###*", Flag, "", Steps, "--dryrun"},
};
// clang-format on

} // namespace

std::span<const NvccOption> nvccOptions() { return Options; }

} // namespace gputaint
