//===- Verify.cpp - Judges all the kernels of a file ----------------------===//

#include "tools/verify/Verify.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gputaint::verify {

namespace {

bool fails(const Verdict &V, const Options &Opts) {
  return V.Level == Verdict::NotErased &&
         !(V.IsBeyondPtx && Opts.AcceptsPtxWipe);
}

/// Whether embedded PTX for \p PtxArchitecture could run in place of the code
/// that is judged. CUDA compiles PTX at run time for that architecture or any
/// later one, and the result has no wipe.
bool canReplaceJudgedCode(unsigned PtxArchitecture, const Options &Opts) {
  return Opts.Architectures.empty() ||
         any_of(NvidiaArchitectures, [&](const NvidiaArchitecture &Chip) {
           return Chip.Number >= PtxArchitecture &&
                  Opts.Architectures.contains(std::string(Chip.Name));
         });
}

class FileJudge {
public:
  FileJudge(const DeviceCode &Code, const Options &Opts)
      : Opts(Opts), Code(Code) {}

  Judgement run() {
    for (const Cubin &Binary : Code.Cubins)
      for (const Routine &Kernel : Binary.Routines)
        if (Kernel.IsKernel)
          add("sm_" + utostr(Binary.Architecture), Kernel.Name, Binary.Modes,
              judge(Binary, Kernel));
    for (const CodeObject &Object : Code.CodeObjects)
      for (const CodeObject::Kernel &Kernel : Object.Kernels)
        add(std::string(Object.Chip->Name), Kernel.Name, Object.Modes,
            judge(Object, Kernel));
    addProblemsOfFile();
    return std::move(Result);
  }

private:
  void add(const std::string &Architecture, const std::string &Symbol,
           BuildModes Modes, Verdicts Parts) {
    if (!Opts.Architectures.empty() &&
        !Opts.Architectures.contains(Architecture))
      return;
    bool IsErased = none_of(make_second_range(Parts),
                            [&](const Verdict &V) { return fails(V, Opts); });
    Result.Kernels.push_back(
        {Architecture, Symbol, std::move(Parts), IsErased});
    IsTracked |= Modes.Tracking;
    LacksLink |= !Modes.Tracking && !Modes.Erasure;
  }

  void addProblemsOfFile() {
    std::vector<std::string> &Problems = Result.Problems;
    if (any_of(Code.PtxArchitectures, [&](unsigned Architecture) {
          return canReplaceJudgedCode(Architecture, Opts);
        }))
      Problems.emplace_back(
          "there is embedded PTX, which the driver could compile instead");
    if (Code.UncompiledEntries != 0)
      Problems.emplace_back("a bundle holds code that is not compiled yet, as "
                            "with --emulate or SPIR-V");
    for (const std::string &Name : Opts.Architectures)
      if (none_of(Result.Kernels, [&](const Judgement::Kernel &K) {
            return K.Architecture == Name;
          }))
        Problems.push_back("there is no kernel for " + Name);

    if (IsTracked)
      (Opts.Release ? Problems : Result.Notes)
          .emplace_back("this was built for tracking, so shared and global "
                        "memory are wiped only where a marked secret has been; "
                        "to ship, build with --gputaint-mode=erase");
    if (Opts.Release && LacksLink)
      Problems.emplace_back(
          "some code was not built in mode erase by this release, so its "
          "variables and its blocks of the device heap are not erased");
    if (Opts.Release && Code.LacksRuntime && !Result.Kernels.empty())
      Problems.emplace_back(
          "the program's calls do not pass through gputaint's runtime, so no "
          "global memory is erased; link it with gputaint-clang++");
  }

  const Options &Opts;
  const DeviceCode &Code;
  Judgement Result;
  /// Whether any judged kernel was built for tracking, and whether any has
  /// neither of the symbols that BuildModes looks for.
  bool IsTracked = false, LacksLink = false;
};

} // namespace

size_t Judgement::erasedKernels() const {
  return count_if(Kernels, [](const Kernel &K) { return K.IsErased; });
}

Expected<Judgement> judgeFile(StringRef File, const Options &Opts) {
  Expected<DeviceCode> Code = readDeviceCode(File, Opts.Architectures);
  if (!Code)
    return Code.takeError();
  return FileJudge(*Code, Opts).run();
}

Expected<std::vector<std::string>> findGaps(StringRef Binary) {
  Options Opts;
  Opts.AcceptsPtxWipe = true;
  Expected<Judgement> Result = judgeFile(Binary, Opts);
  if (!Result)
    return Result.takeError();
  std::vector<std::string> Gaps;
  for (const Judgement::Kernel &K : Result->Kernels)
    for (const auto &[Part, V] : K.Parts)
      if (fails(V, Opts))
        Gaps.push_back(formatv("kernel '{0}' does not verify for {1}: {2}: {3}",
                               demangle(K.Symbol), K.Architecture, Part,
                               V.Detail));
  return Gaps;
}

} // namespace gputaint::verify
