//===- Command.cpp - gputaint compile -------------------------------------===//

#include "tools/module/Command.h"

#include "tools/common/Errors.h"
#include "tools/common/Files.h"
#include "tools/common/OptionParser.h"
#include "tools/driver/ClangLine.h"
#include "tools/driver/Targets.h"
#include "tools/module/Import.h"
#include "tools/patch/Hooks.h"
#include "tools/verify/Verify.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SHA256.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;
namespace fs = std::filesystem;

namespace gputaint::compile {
namespace {

/// What the command line asks for.
struct Request {
  bool isForCuda() const { return Import.Machine.isNVPTX(); }
  bool needsPtxas() const { return isForCuda() && !Build.emulates(); }

  BuildOptions Build;
  ImportOptions Import;
  Arguments ForPtxas;
  std::string Input, Output;
  bool WantsFingerprint = false;
};

/// Besides these, the command takes the options of BuildOptions.
constexpr CommandOption CompileOptions[] = {
    {"--offload-arch=NAME", "compile for this architecture"},
    {"-o FILE", "write the module here"},
    {"-ffp-contract=fast", "fuse any multiplication with an addition"},
    {"-Xcuda-ptxas OPTION", "pass an option to ptxas"},
    {"--fingerprint",
     "compile nothing, and print a key for caches that changes "
     "with the options, the tools and the ignore lists"},
};

Request parseArguments(const Arguments &Given) {
  Request R;
  for (const auto &[Name, Value, Word] : parseCommand(CompileOptions, Given)) {
    if (Name == "-o")
      R.Output = Value;
    else if (Name == "-Xcuda-ptxas")
      R.ForPtxas.push_back(Value);
    else if (Word == "-ffp-contract=fast")
      R.Import.Contracts = true;
    else if (Name == "--fingerprint")
      R.WantsFingerprint = true;
    else if (Name == "--offload-arch=")
      R.Import.Architecture = Value;
    else if (!Word.starts_with('-') && R.Input.empty())
      R.Input = Word;
    else if (!R.Build.take(Word))
      exitWithError("unexpected argument '" + Word + "'; see gputaint --help");
  }

  const std::string &Chip = R.Import.Architecture;
  std::optional<SmName> Sm = SmName::parse(Chip);
  if (!Sm && !Chip.starts_with("gfx"))
    exitWithError("compile needs one architecture, such as "
                  "--offload-arch=sm_80 or --offload-arch=gfx942");
  R.Build.observe(Sm ? "-xcuda" : "-xhip", "");
  R.Import.Machine = Triple(Sm ? "nvptx64-nvidia-cuda" : "amdgcn-amd-amdhsa");
  if (Sm && !Sm->isSupported(R.Build.toolkit()))
    exitWithError(refusalOf(*Sm, R.Build.toolkit()));
  if (!R.WantsFingerprint && (R.Input.empty() || R.Output.empty()))
    exitWithError("compile needs a file of LLVM IR, and -o with its output");
  return R;
}

/// Returns clang's command line without its files. Clang writes PTX for ptxas,
/// bitcode for the emulator, or a linked code object for AMD.
Arguments clangCommand(const Request &R) {
  Arguments Command{
      ExitOnErr(findClang()), "--target=" + R.Import.Machine.str(),
      (R.isForCuda() ? "-march=" : "-mcpu=") + R.Import.Architecture,
      R.Import.Contracts ? "-ffp-contract=fast" : "-ffp-contract=on"};
  // The JIT has already chosen the shape of its loops and vectors.
  append(Command,
         {"-O3", "-fno-unroll-loops", "-fno-vectorize", "-fno-slp-vectorize"});
  // Triton builds for gfx11 without the registers of 16 bits, which clang would
  // use. Its kernels have been tried only in that form.
  if (R.Import.Architecture.starts_with("gfx11"))
    append(Command, {"-Xclang", "-target-feature", "-Xclang", "-real-true16"});
  // On AMD, clang links the device libraries, which have printf.
  if (R.isForCuda())
    Command.emplace_back("-nogpulib");
  if (R.isForCuda() || R.Build.emulates())
    Command.emplace_back("-S");
  appendQuietly(Command, R.Build.compileFlags());
  return Command;
}

/// As ccache does, this takes a file's size and time for its contents.
std::string fingerprint(const Request &R) {
  Arguments Parts = clangCommand(R);
  std::vector<fs::path> Files{Parts.front(), installPrefix() / "bin/gputaint"};
  if (R.needsPtxas())
    Files.push_back(R.Build.toolkit().Root / "bin/ptxas");
  // These entries name the plugin and the ignore lists.
  for (StringRef Flag : Parts)
    if (Flag.consume_front("-fdepfile-entry="))
      Files.emplace_back(Flag.str());
  append(Parts, R.ForPtxas);
  for (const fs::path &File : Files) {
    sys::fs::file_status Status;
    if (std::error_code Failure = sys::fs::status(File.string(), Status))
      ExitOnErr(createFileError(File.string(), Failure));
    Parts.push_back(utostr(Status.getSize()));
    Parts.push_back(
        itostr(Status.getLastModificationTime().time_since_epoch().count()));
  }
  return toHex(SHA256::hash(arrayRefFromStringRef(join(Parts, "\n"))), true);
}

/// Returns the request's input as the bitcode that clang would have made.
Expected<std::string> importInput(const Request &R) {
  LLVMContext Context;
  SMDiagnostic Diagnostic;
  std::string Text;
  raw_string_ostream OS(Text);
  std::unique_ptr<Module> M = parseIRFile(R.Input, Diagnostic, Context);
  if (!M)
    Diagnostic.print(nullptr, OS, /*ShowColors=*/false,
                     /*ShowKindLabel=*/false);
  if (!M || verifyModule(*M, &OS))
    return createStringError("cannot read the IR: " + StringRef(Text).rtrim());
  if (Error Failure = importModule(*M, R.Import))
    return createFileError(R.Input, std::move(Failure));
  WriteBitcodeToFile(*M, OS);
  return Text;
}

/// Assembles the file \p Ptx, and patches the cubin. Returns the exit status.
int assemble(const Request &R, const std::string &Ptx,
             const std::string &Cubin) {
  // For IR with line tables, the back end marks the PTX as a debug build, which
  // ptxas refuses to optimise.
  ExitOnErr(
      writeFile(Ptx, Regex("(\n\\.target [a-z0-9_]+), debug")
                         .sub("\\1", ExitOnErr(readFile(Ptx))->getBuffer())));
  Arguments Options{ToolkitFlag + R.Build.toolkit().Root.string(), "-lineinfo"};
  append(Options, R.ForPtxas);
  append(Options,
         {"--gpu-name", R.Import.Architecture, "--output-file", Cubin, Ptx});
  int Status = patch::runPtxas(Options);
  if (Status == 0 && R.Build.rejectsGaps())
    for (const std::string &Gap :
         ExitOnErr(verify::findGaps(ExitOnErr(readFile(Cubin))->getBuffer())))
      errs() << "gputaint: warning: incomplete erasure: " << Gap << '\n';
  return Status;
}

} // namespace

std::string usage() {
  return "compile turns the LLVM IR of kernels into a module that a program "
         "can "
         "load.\nIt takes the options of flags, and:\n" +
         describeOptions(CompileOptions);
}

int run(const Arguments &Given) {
  Request R = parseArguments(Given);
  if (R.WantsFingerprint) {
    outs() << fingerprint(R) << '\n';
    return 0;
  }

  TemporaryFolder Folder;
  std::string Bitcode = Folder.Path + "/module.bc",
              Ptx = Folder.Path + "/module.s", Result = Folder.Path + "/module";
  ExitOnErr(writeFile(Bitcode, ExitOnErr(importInput(R))));
  Arguments Command = clangCommand(R);
  append(Command, {Bitcode, "-o", R.needsPtxas() ? Ptx : Result});
  int Status = runAndWait(Command);
  if (Status == 0 && R.needsPtxas())
    Status = assemble(R, Ptx, Result);
  // After a failure, no cubin without its patch may be left to be loaded.
  if (Status == 0)
    ExitOnErr(writeFile(R.Output, ExitOnErr(readFile(Result))->getBuffer()));
  return Status;
}

} // namespace gputaint::compile
