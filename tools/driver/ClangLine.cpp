//===- ClangLine.cpp - What the words of a command line are ---------------===//

#include "tools/driver/ClangLine.h"

#include "tools/common/Errors.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/StringSaver.h"

#include <algorithm>

namespace gputaint {
namespace {

bool isOption(const std::string &Word) {
  return Word.starts_with('-') && Word != "-";
}

/// If the option at \p Index is `-x`, updates \p Language.
void followLanguage(const Arguments &Words, size_t Index,
                    std::string &Language) {
  if (!Words[Index].starts_with("-x"))
    return;
  bool IsSeparate = Words[Index] == "-x" && Index + 1 < Words.size();
  Language = IsSeparate ? Words[Index + 1] : Words[Index].substr(2);
  if (Language == "none")
    Language.clear();
}

} // namespace

bool isOneOf(std::string_view Text,
             std::initializer_list<std::string_view> Choices) {
  return std::ranges::find(Choices, Text) != Choices.end();
}

void appendQuietly(Arguments &To, const Arguments &More) {
  if (More.empty())
    return;
  To.emplace_back("--start-no-unused-arguments");
  append(To, More);
  To.emplace_back("--end-no-unused-arguments");
}

bool takesNextWord(std::string_view Option) {
  if (Option.starts_with("-X"))
    return Option.size() > 2 && !Option.starts_with("-Xclang=");
  return isOneOf(Option, {"-o",       "-x",           "-B",       "-D",
                          "-I",       "-L",           "-T",       "-U",
                          "-e",       "-l",           "-u",       "-z",
                          "-MF",      "-MJ",          "-MQ",      "-MT",
                          "-include", "-include-pch", "-imacros", "-idirafter",
                          "-iquote",  "-isysroot",    "-isystem", "-mllvm",
                          "-rpath",   "-target",      "--param",  "--sysroot"});
}

Role roleOfFile(const std::string &Path) {
  std::filesystem::path File = std::filesystem::path(Path).filename();
  std::string Extension = File.extension();
  if (isOneOf(Extension, {".cu", ".hip", ".cui", ".hipi"}))
    return Role::DeviceSource;
  if (isOneOf(Extension, {".c", ".C", ".cc", ".cpp", ".cxx", ".c++", ".i",
                          ".ii", ".s", ".S"}))
    return Role::HostSource;
  return isOneOf(Extension, {".o", ".obj", ".a", ".so"}) ||
                 File.string().find(".so.") != std::string::npos
             ? Role::LinkerInput
             : Role::OtherInput;
}

std::vector<Role> rolesOf(const Arguments &Words) {
  std::vector<Role> Roles;
  std::string Language;
  for (size_t I = 0; I < Words.size(); ++I) {
    if (I != 0 && Roles.back() == Role::Option && takesNextWord(Words[I - 1])) {
      Roles.push_back(Role::Value);
    } else if (isOption(Words[I])) {
      Roles.push_back(Role::Option);
      followLanguage(Words, I, Language);
    } else if (Role ByName = roleOfFile(Words[I]);
               Language.empty() || ByName == Role::LinkerInput) {
      Roles.push_back(ByName);
    } else {
      bool IsForDevice =
          Language.starts_with("cu") || Language.starts_with("hip");
      Roles.push_back(IsForDevice ? Role::DeviceSource : Role::HostSource);
    }
  }
  return Roles;
}

bool hasRole(const Arguments &Words, Role Wanted) {
  return std::ranges::count(rolesOf(Words), Wanted) != 0;
}

bool hasSource(const Arguments &Words) {
  return hasRole(Words, Role::DeviceSource) || hasRole(Words, Role::HostSource);
}

bool links(const Arguments &Words) {
  std::vector<Role> Roles = rolesOf(Words);
  for (size_t I = 0; I < Words.size(); ++I)
    if (Roles[I] == Role::Option &&
        isOneOf(Words[I], {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only",
                           "--cuda-device-only", "--offload-device-only"}))
      return false;
  return true;
}

Arguments withLanguages(const Arguments &Words, const LanguageChooser &Choose) {
  std::vector<Role> Roles = rolesOf(Words);
  Arguments Result;
  std::string Named, InForce;
  for (size_t I = 0; I < Words.size(); ++I) {
    if (Roles[I] == Role::Option) {
      followLanguage(Words, I, Named);
      followLanguage(Words, I, InForce);
    } else if (Roles[I] != Role::Value) {
      if (std::string Wanted = Choose(Words[I], Named); Wanted != InForce) {
        InForce = Wanted;
        Result.push_back(Wanted.empty() ? "-xnone" : "-x" + Wanted);
      }
    }
    Result.push_back(Words[I]);
  }
  return Result;
}

Arguments expandResponseFiles(const Arguments &Words) {
  llvm::SmallVector<const char *> Pointers;
  for (const std::string &Word : Words)
    Pointers.push_back(Word.c_str());
  llvm::BumpPtrAllocator Storage;
  if (llvm::Error Failure =
          llvm::cl::ExpansionContext(Storage, llvm::cl::TokenizeGNUCommandLine)
              .expandResponseFiles(Pointers))
    exitWithError("cannot read a response file: " +
                  toString(std::move(Failure)));
  return {Pointers.begin(), Pointers.end()};
}

Arguments shellWords(std::string_view Text) {
  llvm::BumpPtrAllocator Storage;
  llvm::StringSaver Saver(Storage);
  llvm::SmallVector<const char *> Pointers;
  llvm::cl::TokenizeGNUCommandLine(Text, Saver, Pointers);
  Arguments Words(Pointers.begin(), Pointers.end());
  std::erase(Words, "");
  return Words;
}

Arguments wordsOfVariable(const char *Name) {
  return shellWords(environmentVariable(Name));
}

std::string shellLine(const Arguments &Words) {
  constexpr std::string_view Special = " \t\"'\\$`&|;<>()*?#";
  std::string Line;
  for (const std::string &Word : Words) {
    if (!Line.empty())
      Line += ' ';
    for (char Each : Word) {
      if (Special.find(Each) != std::string_view::npos)
        Line += '\\';
      Line += Each;
    }
  }
  return Line;
}

} // namespace gputaint
