//===- SelfTest.cpp - gputaint doctor --gpu -------------------------------===//
//
// This builds test/gpu/self_test.cu for the user's card: without gputaint, to
// see whether the card shows residue at all, and then for erasure and for
// tracking.
//
//===----------------------------------------------------------------------===//

#include "tools/driver/Doctor.h"

#include "common/Architectures.h"
#include "common/Process.h"
#include "common/Text.h"
#include "tools/common/Errors.h"
#include "tools/common/Flags.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace gputaint {
namespace {

/// The program prints pairs of a name and a value.
using Printed = std::map<std::string, std::string>;

class SelfTest {
public:
  SelfTest(Vendor Which, std::string Architecture)
      : Which(Which), Architecture(std::move(Architecture)) {}

  bool run() {
    if (!check("the card", true, [&] {
          Unerased = buildAndRun({"--gputaint-mode=off"});
          return Architecture = Unerased["architecture"];
        }))
      return false;
    bool Works = checkErasure("mode erase", true, "--gputaint-wipe=auto");
    if (const NvidiaArchitecture *Chip = findArchitecture(
            NvidiaArchitectures, &NvidiaArchitecture::Name, Architecture);
        Chip && Chip->hasMercury())
      checkErasure("--gputaint-wipe=patch", false, "--gputaint-wipe=patch");
    return check("tracking", true,
                 [&] {
                   require(buildAndRun({"--gputaint-mode=both"})["taint"] ==
                               "right",
                           "the wrong bytes are tainted; please report this");
                   return "the results and their taint are right";
                 }) &&
           Works;
  }

private:
  Printed buildAndRun(const Arguments &Flags) const {
    constexpr unsigned MostSeconds = 20;
    std::string Program = Folder.Path + "/test", Output = Folder.Path + "/out";
    Arguments Command{installPrefix() / "bin/gputaint-clang++",
                      "-O2",
                      "--offload-arch=" + Architecture,
                      Which == Vendor::Hip ? "-xhip" : "-xcuda",
                      installPrefix() / "share/gputaint/self_test.cu",
                      "-o",
                      Program};
    append_range(Command, Flags);
    require(runAndWait(Command) == 0,
            "clang failed, and its messages are above");
    std::string Problem;
    int Status =
        sys::ExecuteAndWait(Program, {Program}, std::nullopt,
                            {StringRef(), StringRef(Output), std::nullopt},
                            MostSeconds, 0, &Problem);
    require(Status == 0, Status < 0
                             ? "the test did not finish: " + Problem
                             : concat("the test ended with status ", Status));
    std::unique_ptr<MemoryBuffer> Text = readFile(Output);
    SmallVector<StringRef> Words;
    SplitString(Text->getBuffer(), Words);
    Printed Result;
    for (size_t I = 0; I + 1 < Words.size(); I += 2)
      Result[Words[I].str()] = Words[I + 1];
    require(Result["results"] == "right",
            "a kernel's results are wrong; please report this");
    return Result;
  }

  bool checkErasure(const std::string &Name, bool IsNeeded, const char *Flag) {
    Printed Erased;
    if (!check(Name, IsNeeded, [&] {
          Erased = buildAndRun({"--gputaint-mode=erase", Flag});
          return "the results are right";
        }))
      return false;
    bool Works = true;
    for (const char *Place : {"registers", "shared", "local"}) {
      // A card that leaves nothing anyway proves nothing, and fails nothing.
      bool IsLeft = Erased[Place] != "0";
      bool Passes = check(concat(Name, ", ", Place), IsNeeded && IsLeft, [&] {
        require(!IsLeft, "a later kernel finds " + Erased[Place] +
                             " words of the pattern; please report this");
        require(Unerased[Place] != "0",
                "nothing is left, but neither is it without erasure");
        return "nothing is left, against " + Unerased[Place] +
               " words without erasure";
      });
      Works &= Passes || !IsLeft;
    }
    return Works;
  }

  Vendor Which;
  std::string Architecture;
  TemporaryFolder Folder;
  Printed Unerased;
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
    if (hasBackEnd(Which) && check(concat(namesOf(Which).Language, " driver"),
                                   false, [&] { return findDriver(Which); })) {
      HasCard = true;
      Works &= SelfTest(Which, "native").run();
    }
  if (!HasCard)
    check("the card", true, []() -> std::string {
      throw UsageError("there is no driver, so nothing was tested");
    });
  return Works && HasCard;
}

} // namespace gputaint
