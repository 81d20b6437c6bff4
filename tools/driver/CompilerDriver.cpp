//===- CompilerDriver.cpp - gputaint-clang++ ------------------------------===//

#include "common/Process.h"
#include "tools/common/Flags.h"
#include "tools/driver/Nvcc.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iostream>
#include <unistd.h>

using namespace gputaint;

namespace {

bool isOneOf(std::string_view Text,
             std::initializer_list<std::string_view> Choices) {
  return std::ranges::find(Choices, Text) != Choices.end();
}

/// The driver links the vendor's library or the emulator itself, in the right
/// order. A static libcudart would bypass the runtime.
bool isVendorRuntime(const std::string &Argument) {
  std::string File = std::filesystem::path(Argument).filename();
  return isOneOf(Argument, {"-lcudart", "-lcudart_static", "-lamdhip64"}) ||
         File == "libcudart_static.a" || File.starts_with("libcudart.so") ||
         File.starts_with("libamdhip64.so");
}

/// What the user's own arguments ask of clang.
struct Invocation {
  void add(const std::string &Argument) {
    HasInput |= Argument == "-" || !Argument.starts_with('-');
    Links &=
        !isOneOf(Argument, {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only",
                            "--cuda-device-only", "--offload-device-only"});
    NamesLanguage |= Argument.starts_with("-x");
    HasArchitecture |= Argument.starts_with("--offload-arch") ||
                       Argument.starts_with("--cuda-gpu-arch");

    if (!isVendorRuntime(Argument))
      Passed.push_back(Argument);
  }

  Arguments Passed;
  bool HasInput = false, Links = true, HasArchitecture = false,
       NamesLanguage = false;
};

enum class Input : uint8_t { None, Device, Host, Object };

Input kindOf(const Arguments &Given, size_t Index) {
  const std::string &Argument = Given[Index];
  std::string Extension = std::filesystem::path(Argument).extension();
  if (Argument.starts_with('-') ||
      (Index != 0 &&
       isOneOf(Given[Index - 1], {"-o", "-MT", "-MQ", "-include", "-Xlinker"})))
    return Input::None;
  if (Extension == ".cu")
    return Input::Device;
  if (isOneOf(Extension, {".c", ".cc", ".cpp", ".cxx", ".s", ".S"}))
    return Input::Host;
  return isOneOf(Extension, {".o", ".a", ".so"}) ||
                 Argument.find(".so.") != std::string::npos
             ? Input::Object
             : Input::None;
}

/// Clang takes a `.cu` file for CUDA unless it is told otherwise.
Arguments withHipLanguage(const Arguments &Given) {
  Arguments Result;
  bool IsHip = false;
  for (size_t I = 0; I < Given.size(); ++I) {
    if (Input Kind = kindOf(Given, I);
        Kind != Input::None && IsHip != (Kind == Input::Device)) {
      IsHip = !IsHip;
      Result.emplace_back(IsHip ? "-xhip" : "-xnone");
    }
    Result.push_back(Given[I]);
  }
  return Result;
}

/// Replaces each `@FILE` by the words in it, as gcc reads them.
void expand(const std::string &Argument, Arguments &Into, unsigned Depth = 0) {
  constexpr unsigned MaxDepth = 16;
  std::ifstream File;
  if (Argument.starts_with('@'))
    File.open(Argument.substr(1));
  if (!File.is_open())
    return Into.push_back(Argument);
  if (Depth == MaxDepth)
    throw UsageError("the response file '" + Argument.substr(1) +
                     "' includes itself");
  while (File >> std::ws && File.peek() != EOF) {
    std::string Word;
    for (char C = 0, Quote = 0;
         File.get(C) && (Quote || !std::isspace(uint8_t(C)));)
      if (Quote ? C == Quote : C == '"' || C == '\'')
        Quote = Quote ? '\0' : C;
      else if (C != '\\' || File.get(C))
        Word += C;
    expand(Word.substr(Word.starts_with("\xef\xbb\xbf") ? 3 : 0), Into,
           Depth + 1);
  }
}

Arguments buildCommand(const Arguments &Given) {
  BuildOptions Options;
  Invocation User;
  for (const std::string &Argument : Given)
    if (!Options.take(Argument)) {
      Options.observe(Argument, User.Passed.empty() ? "" : User.Passed.back());
      User.add(Argument);
    }

  if (std::ranges::count(Given, "--help") != 0)
    std::cout << "gputaint-clang++ takes these, and all of clang++'s options:\n"
              << BuildOptions::help() << '\n'
              << std::flush;

  Arguments Command{findClang()};
  auto Append = [&](const Arguments &More) {
    Command.insert(Command.end(), More.begin(), More.end());
  };
  if (User.HasInput) {
    // For the patch step, which runs the toolkit's own tools.
    const VendorNames &Names = namesOf(Options.vendor());
    setenv(Names.PathVariable, Options.toolkit().Root.c_str(), 1);
    Append({"--start-no-unused-arguments"});
    Append(Options.compileFlags());
    if (!User.HasArchitecture)
      Append({std::string("--offload-arch=") + Names.DefaultArchitecture});
    if (User.Links)
      Append(Options.linkFlags());
    Append({"--end-no-unused-arguments"});
  }
  // The emulator has the driver API too.
  if (Options.emulates())
    std::erase(User.Passed, "-lcuda");
  bool IsHip =
      User.HasInput && !User.NamesLanguage && Options.vendor() == Vendor::Hip;
  Append(IsHip ? withHipLanguage(User.Passed) : User.Passed);
  return Command;
}

/// Beside a CUDA file, clang would give a C++ file its CUDA wrappers of the
/// standard headers. So each is compiled first, by itself.
std::optional<int> buildApart(Arguments Given) {
  Invocation User;
  Arguments Options;
  std::vector<size_t> Sources;
  bool HasDevice = false;
  for (size_t I = 0; I < Given.size(); ++I) {
    Input Kind = kindOf(Given, I);
    User.add(Given[I]);
    HasDevice |= Kind == Input::Device;
    if (Kind == Input::Host)
      Sources.push_back(I);
    else if (Kind == Input::None)
      Options.push_back(Given[I]);
  }
  if (!HasDevice || Sources.empty() || User.NamesLanguage)
    return std::nullopt;

  TemporaryFolder Folder;
  int Status = 0;
  for (size_t Index : Sources) {
    Arguments Alone = Options;
    Alone.insert(Alone.end(), {"-Qunused-arguments", Given[Index]});
    Given[Index] =
        User.Links ? Folder.Path + "/" + std::to_string(Index) + ".o" : "";
    if (User.Links)
      Alone.insert(Alone.end(), {"-c", "-o", Given[Index]});
    Status = Status ? Status : runAndWait(buildCommand(Alone));
  }
  std::erase(Given, "");
  return Status ? Status : runAndWait(buildCommand(Given));
}

} // namespace

int main(int Count, char **Values) try {
  Arguments Given;
  for (const std::string &Argument : Arguments(Values + 1, Values + Count))
    expand(Argument, Given);
  Given = translateNvccOptions(Given);
  if (std::optional<int> Status = buildApart(Given))
    return *Status;
  Arguments Command = buildCommand(Given);
  replaceProcess(Command);
  throw UsageError("cannot run " + Command.front() + ": " +
                   std::strerror(errno));
} catch (const std::exception &Error) {
  std::cerr << "gputaint-clang++: error: " << Error.what() << '\n';
  return 1;
}
