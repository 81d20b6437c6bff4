//===- CompilerDriver.cpp - gputaint-clang++ ------------------------------===//

#include "tools/Flags.h"

#include <algorithm>
#include <cstring>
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

/// Clang takes a `.cu` file for CUDA unless it is told otherwise.
Arguments withHipLanguage(const Arguments &Given) {
  Arguments Result;
  bool IsHip = false;
  for (const std::string &Argument : Given) {
    std::string Extension = std::filesystem::path(Argument).extension();
    bool IsInput =
        !Argument.starts_with('-') &&
        (Result.empty() || !isOneOf(Result.back(), {"-o", "-MT", "-MQ",
                                                    "-include", "-Xlinker"})) &&
        (isOneOf(Extension, {".cu", ".c", ".cc", ".cpp", ".cxx", ".s", ".S",
                             ".o", ".a", ".so"}) ||
         Argument.find(".so.") != std::string::npos);
    if (IsInput && IsHip != (Extension == ".cu")) {
      IsHip = !IsHip;
      Result.emplace_back(IsHip ? "-xhip" : "-xnone");
    }
    Result.push_back(Argument);
  }
  return Result;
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
  bool IsHip =
      User.HasInput && !User.NamesLanguage && Options.vendor() == Vendor::Hip;
  Append(IsHip ? withHipLanguage(User.Passed) : User.Passed);
  return Command;
}

} // namespace

int main(int Count, char **Values) try {
  Arguments Command = buildCommand({Values + 1, Values + Count});
  std::vector<char *> Pointers(Command.size() + 1);
  std::ranges::transform(Command, Pointers.begin(),
                         [](std::string &S) { return S.data(); });
  execvp(Pointers.front(), Pointers.data());
  throw UsageError("cannot run " + Command.front() + ": " +
                   std::strerror(errno));
} catch (const std::exception &Error) {
  std::cerr << "gputaint-clang++: error: " << Error.what() << '\n';
  return 1;
}
