//===- Command.cpp - gputaint verify --------------------------------------===//

#include "tools/verify/Command.h"

#include "tools/verify/Verify.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace gputaint::verify {

namespace {

constexpr StringLiteral LevelNames[] = {"proved", "present", "not needed",
                                        "not erased"};

/// Returns the name in the table, which has no suffix.
std::string architectureNamed(StringRef Name) {
  for (const NvidiaArchitecture &Chip : NvidiaArchitectures)
    if (StringRef Suffix = Name; Suffix.consume_front(Chip.Name) &&
                                 Suffix.size() <= 1 &&
                                 StringRef(Chip.Suffixes).contains(Suffix))
      return std::string(Chip.Name);
  if (findArchitecture(AmdArchitectures, &AmdArchitecture::Name, Name))
    return Name.str();
  throw UsageError(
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

} // namespace

bool run(const Arguments &Given) {
  Options Asked;
  bool AsJson = false;
  std::vector<std::string> Files;
  for (StringRef Argument : Given) {
    if (Argument == "--release")
      Asked.Release = true;
    else if (Argument == "--accept-ptx-wipe")
      Asked.AcceptsPtxWipe = true;
    else if (Argument == "--json")
      AsJson = true;
    else if (Argument.consume_front("--arch=")) {
      SmallVector<StringRef> Names;
      Argument.split(Names, ',');
      for (StringRef Name : Names)
        Asked.Architectures.insert(architectureNamed(Name));
    } else if (Argument.starts_with("--"))
      throw UsageError("unknown option '" + Argument.str() + "'\n" + Usage);
    else
      Files.push_back(Argument.str());
  }
  if (Files.size() != 1)
    throw UsageError("verify takes one file");
  try {
    Judgement Result = judgeFile(readFile(Files.front())->getBuffer(), Asked);
    (AsJson ? printJson : printText)(Result, outs());
    return Result.passes();
  } catch (const UsageError &Error) {
    throw UsageError("cannot read '" + Files.front() + "': " + Error.what());
  }
}

} // namespace gputaint::verify
