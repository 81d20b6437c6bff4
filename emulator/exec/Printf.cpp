//===- Printf.cpp - Device-side printf ------------------------------------===//

#include "emulator/exec/Printf.h"

#include "emulator/exec/State.h"

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <cstdio>
#include <cstring>
#include <string>

using namespace llvm;

namespace gputaint::emu {

namespace {

struct ArgumentReader {
  const char *Data;
  size_t Offset = 0;
  int Count = 0;

  template <typename T> T next() {
    T Value;
    Offset = alignTo(Offset, sizeof(T));
    std::memcpy(static_cast<void *>(&Value), Data + Offset, sizeof(T));
    Offset += sizeof(T);
    ++Count;
    return Value;
  }
};

/// Prints the conversion that \p Rest starts with, just past its `%`.
void printConversion(raw_ostream &OS, StringRef &Rest, ArgumentReader &Args) {
  StringRef Flags = Rest.take_front(Rest.find_first_not_of("#+- .*0123456789"));
  Rest = Rest.drop_front(Flags.size());
  StringRef Size = Rest.take_front(Rest.find_first_not_of("hlzjt"));
  Rest = Rest.drop_front(Size.size());
  StringRef Type = Rest.take_front();
  Rest = Rest.substr(1);

  std::string Spec = "%";
  for (char Flag : Flags)
    Spec += Flag == '*' ? std::to_string(Args.next<int>()) : std::string{Flag};
  auto Print = [&](StringRef Length, auto Value) {
    OS << format((Twine(Spec) + Length + Type).str().c_str(), Value);
  };
  auto IsOneOf = [&](StringRef Set) { return Type.find_first_of(Set) == 0; };
  bool Wide = !Size.empty() && Size.front() != 'h';
  if (Type == "%")
    OS << '%';
  else if (IsOneOf("diouxX") && Wide)
    Print("ll", Args.next<long long>());
  else if (IsOneOf("diouxXc"))
    Print(Wide ? "" : Size.take_front(2), Args.next<int>());
  else if (IsOneOf("eEfFgGaA"))
    Print("", Args.next<double>());
  else if (Type == "p")
    Print("", Args.next<const void *>());
  else if (Type == "s")
    Print("", untagged(Args.next<const char *>()));
  else
    OS << Spec << Size << Type;
}

} // namespace

int devicePrintf(const char *Format, const char *Arguments) {
  if (!Format)
    return -1;
  ArgumentReader Args{untagged(Arguments)};
  std::string Text;
  raw_string_ostream OS(Text);
  for (StringRef Rest = untagged(Format); !Rest.empty();) {
    StringRef Literal = Rest.take_front(Rest.find('%'));
    OS << Literal;
    Rest = Rest.drop_front(Literal.size());
    if (Rest.consume_front("%"))
      printConversion(OS, Rest, Args);
  }
  std::fwrite(Text.data(), 1, Text.size(), stdout);
  return Args.Count;
}

} // namespace gputaint::emu
