//===- Printf.cpp - Device-side printf ------------------------------------===//

#include "emulator/exec/Printf.h"

#include "emulator/exec/State.h"

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <cstdio>
#include <cstring>
#include <memory>
#include <string>

using namespace llvm;

namespace gputaint::emu {

namespace {

struct ArgumentReader {
  const char *Data;
  /// The least alignment of an argument: 1 for CUDA, and 8 for HIP.
  size_t Slot = 1;
  size_t Offset = 0;
  int Count = 0;

  template <typename T> T next() {
    T Value;
    Offset = alignTo(Offset, std::max(sizeof(T), Slot));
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

size_t print(std::FILE *To, StringRef Rest, ArgumentReader &Args) {
  std::string Text;
  raw_string_ostream OS(Text);
  while (!Rest.empty()) {
    StringRef Literal = Rest.take_front(Rest.find('%'));
    OS << Literal;
    Rest = Rest.drop_front(Literal.size());
    if (Rest.consume_front("%"))
      printConversion(OS, Rest, Args);
  }
  return std::fwrite(Text.data(), 1, Text.size(), To);
}

uint64_t printIfLast(Message *M, bool IsLast) {
  if (!IsLast)
    return reinterpret_cast<uint64_t>(M);
  std::unique_ptr<Message> Done(M);
  StringRef Format = M->Strings.empty() ? "" : M->Strings.front().c_str();
  // Arguments that are missing read as zero.
  M->Values.resize(M->Values.size() + Format.size());
  ArgumentReader Args{reinterpret_cast<const char *>(M->Values.data()),
                      sizeof(uint64_t)};
  return print(M->To, Format, Args);
}

} // namespace

int devicePrintf(const char *Format, const char *Arguments) {
  if (!Format)
    return -1;
  ArgumentReader Args{untagged(Arguments)};
  print(stdout, untagged(Format), Args);
  return Args.Count;
}

uint64_t appendString(Message *M, const char *Text, uint64_t Size,
                      uint32_t IsLast) {
  M->Strings.emplace_back(Text ? untagged(Text) : "", Text ? Size : 0);
  if (M->Strings.size() > 1)
    M->Values.push_back(reinterpret_cast<uint64_t>(M->Strings.back().c_str()));
  return printIfLast(M, IsLast);
}

uint64_t appendValues(Message *M, uint32_t Count, uint64_t V0, uint64_t V1,
                      uint64_t V2, uint64_t V3, uint64_t V4, uint64_t V5,
                      uint64_t V6, uint32_t IsLast) {
  const uint64_t Values[] = {V0, V1, V2, V3, V4, V5, V6};
  M->Values.insert(M->Values.end(), Values,
                   Values + std::min<size_t>(Count, std::size(Values)));
  return printIfLast(M, IsLast);
}

} // namespace gputaint::emu
