//===- Verify.cpp - Judges all the kernels of a file ----------------------===//

#include "tools/verify/Verify.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gputaint::verify {

namespace {

bool fails(const Verdict &V, const Options &Asked) {
  return V.Level == Verdict::NotErased &&
         !(V.IsBeyondPtx && Asked.AcceptsPtxWipe);
}

/// A driver can compile PTX for its own architecture and for any later one.
bool canReplaceJudgedCode(unsigned PtxArchitecture, const Options &Asked) {
  return Asked.Architectures.empty() ||
         any_of(NvidiaArchitectures, [&](const NvidiaArchitecture &Chip) {
           return Chip.Number >= PtxArchitecture &&
                  Asked.Architectures.contains(std::string(Chip.Name));
         });
}

class FileJudge {
public:
  FileJudge(StringRef File, const Options &Asked)
      : Asked(Asked), Found(readContents(File, Asked.Architectures)) {}

  Judgement run() {
    for (const Image &Cubin : Found.Cubins)
      for (const Routine &Kernel : Cubin.Routines)
        if (Kernel.IsKernel)
          add("sm_" + utostr(Cubin.Architecture), Kernel.Name, Cubin.Purpose,
              judge(Cubin, Kernel));
    for (const CodeObject &Object : Found.CodeObjects)
      for (const CodeObject::Kernel &Kernel : Object.Kernels)
        add(std::string(Object.Chip->Name), Kernel.Name, Object.Purpose,
            judge(Object, Kernel));
    addProblemsOfFile();
    return std::move(Result);
  }

private:
  void add(const std::string &Architecture, const std::string &Symbol,
           BuiltFor Purpose, Verdicts Parts) {
    if (!Asked.Architectures.empty() &&
        !Asked.Architectures.contains(Architecture))
      return;
    bool IsErased = none_of(make_second_range(Parts),
                            [&](const Verdict &V) { return fails(V, Asked); });
    Result.Kernels.push_back(
        {Architecture, Symbol, std::move(Parts), IsErased});
    IsTracked |= Purpose.Tracking;
    LacksLink |= !Purpose.Tracking && !Purpose.Erasure;
  }

  void addProblemsOfFile() {
    std::vector<std::string> &Problems = Result.Problems;
    if (any_of(Found.PtxImages, [&](unsigned Architecture) {
          return canReplaceJudgedCode(Architecture, Asked);
        }))
      Problems.emplace_back(
          "there is embedded PTX, which the driver could compile instead");
    if (Found.OtherImages != 0)
      Problems.emplace_back("a bundle holds code that is not compiled yet, as "
                            "with --emulate or SPIR-V");
    for (const std::string &Name : Asked.Architectures)
      if (none_of(Result.Kernels, [&](const Judgement::Kernel &K) {
            return K.Architecture == Name;
          }))
        Problems.push_back("there is no kernel for " + Name);

    if (IsTracked)
      (Asked.Release ? Problems : Result.Notes)
          .emplace_back("this was built for tracking, so shared and global "
                        "memory are wiped only where a marked secret has been; "
                        "to ship, build with --gputaint-mode=erase");
    if (Asked.Release && LacksLink)
      Problems.emplace_back(
          "some code was not built in mode erase by this release, so its "
          "variables and its blocks of the device heap are not erased");
    if (Asked.Release && Found.LacksRuntime && !Result.Kernels.empty())
      Problems.emplace_back(
          "the program's calls do not pass through gputaint's runtime, so no "
          "global memory is erased; link it with gputaint-clang++");
  }

  const Options &Asked;
  Contents Found;
  Judgement Result;
  bool IsTracked = false, LacksLink = false;
};

} // namespace

size_t Judgement::erasedKernels() const {
  return count_if(Kernels, [](const Kernel &K) { return K.IsErased; });
}

Judgement judgeFile(StringRef File, const Options &Asked) {
  return FileJudge(File, Asked).run();
}

std::vector<std::string> findGaps(StringRef Cubin) {
  Options Asked;
  Asked.AcceptsPtxWipe = true;
  std::vector<std::string> Gaps;
  for (const Judgement::Kernel &K : judgeFile(Cubin, Asked).Kernels)
    for (const auto &[Part, V] : K.Parts)
      if (fails(V, Asked))
        Gaps.push_back(formatv("kernel '{0}' does not verify for {1}: {2}: {3}",
                               demangle(K.Symbol), K.Architecture, Part,
                               V.Detail));
  return Gaps;
}

} // namespace gputaint::verify
