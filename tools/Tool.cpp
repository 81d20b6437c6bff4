//===- Tool.cpp - gputaint ------------------------------------------------===//

#include "tools/Flags.h"

#include <iostream>

using namespace gputaint;

namespace {

constexpr int UsageStatus = 2;

std::string usage() {
  return "usage: gputaint flags [--compile | --link] [--cuda-path=DIR] "
         "[OPTION...]\n"
         "Prints what a build with plain clang++ needs. The options are:\n" +
         BuildOptions::help();
}

std::string quotedForShell(const std::string &Word) {
  std::string Result;
  for (char C : Word) {
    if (std::string_view(" \t\"'\\$`&|;<>()*?#").find(C) !=
        std::string_view::npos)
      Result += '\\';
    Result += C;
  }
  return Result;
}

void printFlags(const Arguments &Given) {
  BuildOptions Options;
  bool Compile = false, Link = false;
  for (const std::string &Argument : Given) {
    if (Argument == "--compile")
      Compile = true;
    else if (Argument == "--link")
      Link = true;
    else if (!Options.take(Argument))
      throw UsageError("unknown argument '" + Argument + "'\n" + usage());
  }
  std::string Line;
  for (const Arguments &Flags :
       {Compile || !Link ? Options.compileFlags() : Arguments(),
        Link || !Compile ? Options.linkFlags() : Arguments()})
    for (const std::string &Flag : Flags)
      Line += (Line.empty() ? "" : " ") + quotedForShell(Flag);
  std::cout << Line << '\n';
}

} // namespace

int main(int Count, char **Values) try {
  std::string Command = Count > 1 ? Values[1] : "";
  if (Command == "flags")
    printFlags({Values + 2, Values + Count});
  else if (Command == "--help")
    std::cout << usage();
  else if (Command == "--version")
    std::cout << "gputaint " GPUTAINT_VERSION "\n";
  else if (Command == "verify" || Command == "report" || Command == "doctor")
    throw UsageError("'" + Command + "' is not supported yet");
  else
    throw UsageError("expected a command\n" + usage());
  return 0;
} catch (const std::exception &Error) {
  std::cerr << "gputaint: error: " << Error.what() << '\n';
  return UsageStatus;
}
