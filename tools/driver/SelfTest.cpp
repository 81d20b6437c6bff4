//===- SelfTest.cpp - gputaint doctor --gpu -------------------------------===//
//
// The self-test builds test/gpu/self_test.cu for the user's card, and runs it
// three times. The build without gputaint shows whether a later kernel can find
// what an earlier one left on this card. The build in mode `erase` must then
// leave nothing, and the build in mode `both` must taint the right bytes.
//
//===----------------------------------------------------------------------===//

#include "tools/driver/Doctor.h"

#include "common/Architectures.h"
#include "common/Text.h"
#include "tools/common/Files.h"
#include "tools/common/Process.h"

#include <map>

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace gputaint {
namespace {

/// What the test program has measured. It prints pairs of a name and a value.
using Measurements = std::map<std::string, std::string>;

/// Judges one kind of storage from the counts of words that a later kernel has
/// found there, with erasure and without it.
Expected<std::string> judgeResidue(const std::string &WithErasure,
                                   const std::string &WithoutErasure) {
  if (WithErasure != "0")
    return createStringError("a later kernel finds " + WithErasure +
                             " words of the pattern; please report this");
  if (WithoutErasure == "0")
    return createStringError(
        "nothing is left, but neither is it without erasure");
  return "nothing is left, against " + WithoutErasure +
         " words without erasure";
}

class SelfTest {
public:
  SelfTest(Vendor Which, std::string Architecture)
      : Which(Which), Architecture(std::move(Architecture)) {}

  bool run() {
    if (Error Failure = buildAndRun({"--gputaint-mode=off"}).moveInto(Baseline))
      return printCheck("the card", true, std::move(Failure));
    Architecture = Baseline["architecture"];
    printCheck("the card", true, Architecture);
    bool Erases = checkErasure("mode erase", true, "--gputaint-wipe=auto");
    // Where the wipe in PTX is the default, the user may still want to know
    // whether the card loads a patched cubin.
    if (const NvidiaArchitecture *Chip = findArchitecture(
            NvidiaArchitectures, &NvidiaArchitecture::Name, Architecture);
        Chip && Chip->hasMercury())
      checkErasure("--gputaint-wipe=patch", false, "--gputaint-wipe=patch");
    return printCheck("tracking", true, checkTracking()) && Erases;
  }

private:
  /// Builds the test with \p Flags and runs it. Fails unless its kernels have
  /// computed the right results.
  Expected<Measurements> buildAndRun(const Arguments &Flags) const {
    constexpr unsigned MostSeconds = 20;
    std::string Program = Folder.Path + "/test", Output = Folder.Path + "/out";
    Arguments Words{"-O2",
                    "--offload-arch=" + Architecture,
                    Which == Vendor::Hip ? "-xhip" : "-xcuda",
                    installPrefix() / "share/gputaint/self_test.cu",
                    "-o",
                    Program};
    append_range(Words, Flags);
    if (Error Failure = buildWithDriver(Words))
      return Failure;
    std::string Problem;
    int Status =
        sys::ExecuteAndWait(Program, {Program}, std::nullopt,
                            {StringRef(), StringRef(Output), std::nullopt},
                            MostSeconds, 0, &Problem);
    if (Status != 0)
      return createStringError(
          Status < 0 ? "the test did not finish: " + Problem
                     : concat("the test ended with status ", Status));
    std::unique_ptr<MemoryBuffer> Text;
    if (Error Failure = readFile(Output).moveInto(Text))
      return Failure;
    SmallVector<StringRef> Fields;
    SplitString(Text->getBuffer(), Fields);
    Measurements Result;
    for (size_t I = 0; I + 1 < Fields.size(); I += 2)
      Result[Fields[I].str()] = Fields[I + 1];
    if (Result["results"] != "right")
      return createStringError(
          "a kernel's results are wrong; please report this");
    return Result;
  }

  Expected<std::string> checkTracking() const {
    Measurements Tracked;
    if (Error Failure = buildAndRun({"--gputaint-mode=both"}).moveInto(Tracked))
      return Failure;
    if (Tracked["taint"] != "right")
      return createStringError(
          "the wrong bytes are tainted; please report this");
    return "the results and their taint are right";
  }

  /// Prints the lines for the build in mode `erase` with \p Flag, and returns
  /// whether it has left nothing.
  bool checkErasure(const std::string &Name, bool IsNeeded, const char *Flag) {
    Measurements Erased;
    if (Error Failure =
            buildAndRun({"--gputaint-mode=erase", Flag}).moveInto(Erased))
      return printCheck(Name, IsNeeded, std::move(Failure));
    printCheck(Name, IsNeeded, "the results are right");
    bool Works = true;
    for (const char *Place : {"registers", "shared", "local"}) {
      // If the card leaves nothing even without erasure, the test shows
      // nothing. That gets a note, and is not a failure.
      bool IsLeft = Erased[Place] != "0";
      printCheck(concat(Name, ", ", Place), IsNeeded && IsLeft,
                 judgeResidue(Erased[Place], Baseline[Place]));
      Works &= !IsLeft;
    }
    return Works;
  }

  Vendor Which;
  std::string Architecture;
  TemporaryFolder Folder;
  /// What the build without gputaint has measured.
  Measurements Baseline;
};

} // namespace

bool runSelfTest(const std::string &Architecture) {
  if (!Architecture.empty())
    return SelfTest(Architecture.starts_with("gfx") ? Vendor::Hip
                                                    : Vendor::Cuda,
                    Architecture)
        .run();
  bool Works = true, HasCard = false;
  for (Vendor Which : {Vendor::Cuda, Vendor::Hip})
    if (hasBackEnd(Which) &&
        printCheck(concat(namesOf(Which).Language, " driver"), false,
                   describeDriverApi(Which))) {
      HasCard = true;
      Works &= SelfTest(Which, "native").run();
    }
  if (!HasCard)
    printCheck("the card", true,
               createStringError("there is no driver, so nothing was tested"));
  return Works && HasCard;
}

} // namespace gputaint
