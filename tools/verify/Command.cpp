//===- Command.cpp - gputaint verify --------------------------------------===//

#include "tools/verify/Command.h"

#include "tools/common/Errors.h"
#include "tools/common/Files.h"
#include "tools/common/OptionParser.h"
#include "tools/verify/Verify.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace gputaint::verify {

namespace {

constexpr CommandOption VerifyOptions[] = {
    {"--release",
     "also demand mode erase, and the runtime in a linked program"},
    {"--arch=LIST",
     "judge only these architectures, each of which must be there"},
    {"--accept-ptx-wipe",
     "pass the uniform registers that the wipe in PTX leaves"},
    {"--json", "print the verdicts as JSON"},
};

/// The word for each Verdict::LevelTy.
constexpr StringLiteral LevelNames[] = {"proved", "present", "not needed",
                                        "not erased"};

/// Returns \p Name without its suffix. An unknown architecture ends the process
/// with an error.
std::string architectureNamed(StringRef Name) {
  for (const NvidiaArchitecture &Chip : NvidiaArchitectures)
    if (StringRef Suffix = Name; Suffix.consume_front(Chip.Name) &&
                                 Suffix.size() <= 1 &&
                                 StringRef(Chip.Suffixes).contains(Suffix))
      return std::string(Chip.Name);
  if (findArchitecture(AmdArchitectures, &AmdArchitecture::Name, Name))
    return Name.str();
  exitWithError(
      "--arch takes some of " + architectureNames(NvidiaArchitectures) + ", " +
      architectureNames(AmdArchitectures) + ", not '" + Name.str() + "'");
}

void printText(const Judgement &Result, raw_ostream &OS) {
  for (const Judgement::Kernel &K : Result.Kernels) {
    OS << K.Architecture << ' ';
    printEscapedString(demangle(K.Symbol), OS);
    bool IsInPart = is_contained(
        map_range(K.Parts, [](const auto &Part) { return Part.second.Level; }),
        Verdict::NotErased);
    if (!K.IsErased)
      OS << ": NOT ERASED\n";
    else
      OS << (IsInPart ? ": erased as far as PTX can\n" : ": erased\n");
    for (const auto &[Part, V] : K.Parts)
      OS << formatv("  {0,-18} {1,-11} {2}\n", Part, LevelNames[V.Level],
                    V.Detail);
  }
  for (const std::string &Note : Result.Notes)
    OS << "note: " << Note << '\n';
  for (const std::string &Problem : Result.Problems)
    OS << "NOT ERASED: " << Problem << '\n';
  if (Result.Kernels.empty())
    OS << "no kernel was found\n";
  else
    OS << Result.erasedKernels() << " of " << Result.Kernels.size()
       << " kernels erased\n";
}

void printJson(const Judgement &Result, raw_ostream &OS) {
  json::Array Kernels;
  for (const Judgement::Kernel &K : Result.Kernels) {
    json::Array Parts;
    for (const auto &[Part, V] : K.Parts)
      Parts.push_back(json::Object{{"part", Part},
                                   {"verdict", LevelNames[V.Level]},
                                   {"detail", V.Detail}});
    Kernels.push_back(json::Object{{"architecture", K.Architecture},
                                   {"name", json::fixUTF8(demangle(K.Symbol))},
                                   {"symbol", json::fixUTF8(K.Symbol)},
                                   {"erased", K.IsErased},
                                   {"parts", std::move(Parts)}});
  }
  OS << formatv("{0:2}\n",
                json::Value(json::Object{{"version", 1},
                                         {"passed", Result.passes()},
                                         {"kernels", std::move(Kernels)},
                                         {"problems", Result.Problems},
                                         {"notes", Result.Notes}}));
}

Expected<Judgement> judgePath(const std::string &Path, const Options &Opts) {
  Expected<std::unique_ptr<MemoryBuffer>> File = readFile(Path);
  if (!File)
    return File.takeError();
  return judgeFile((*File)->getBuffer(), Opts);
}

} // namespace

std::string usage() {
  return "verify checks in the machine code that each kernel is erased. It "
         "takes:\n" +
         describeOptions(VerifyOptions);
}

bool run(const Arguments &Given) {
  Options Opts;
  bool AsJson = false;
  std::vector<std::string> Files;
  for (const auto &[Name, Value, Word] : parseCommand(VerifyOptions, Given)) {
    if (Name == "--release") {
      Opts.Release = true;
    } else if (Name == "--accept-ptx-wipe") {
      Opts.AcceptsPtxWipe = true;
    } else if (Name == "--json") {
      AsJson = true;
    } else if (Name == "--arch=") {
      SmallVector<StringRef> Names;
      StringRef(Value).split(Names, ',');
      for (StringRef Each : Names)
        Opts.Architectures.insert(architectureNamed(Each));
    } else if (Word.starts_with("--")) {
      exitWithError("unknown option '" + Word + "'\n" + usage());
    } else {
      Files.push_back(Word);
    }
  }
  if (Files.size() != 1)
    exitWithError("verify takes one file");
  Expected<Judgement> Result = judgePath(Files.front(), Opts);
  if (!Result)
    exitWithError("cannot read '" + Files.front() +
                  "': " + toString(Result.takeError()));
  (AsJson ? printJson : printText)(*Result, outs());
  return Result->passes();
}

} // namespace gputaint::verify
