//===- Listing.cpp - A cubin's code, as nvdisasm prints it ------------------------------------===//

#include "test/machine/Listing.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gputaint::machine {

uint64_t Listing::addSection(StringRef Name, ArrayRef<uint8_t> Bytes) {
  uint64_t Address = CodeBase + (Lines.size() * InstructionBytes);
  define(Name, Address);
  for (size_t Offset = 0; Offset + InstructionBytes <= Bytes.size(); Offset += InstructionBytes) {
    Line &New = Lines.emplace_back();
    New.Encoding = support::endian::read64le(&Bytes[Offset]);
    New.Offset = Offset;
  }
  return Address;
}

/// Three kinds of line matter: `.section NAME,...`, `LABEL:` and `/*OFFSET*/ INSTRUCTION ;`.
void Listing::read(std::string Disassembly) {
  Text = std::move(Disassembly);
  uint64_t Section = 0, Next = 0;
  for (StringRef Row : split(Text, '\n')) {
    Row = Row.trim();
    uint64_t Offset = 0;
    if (Row.consume_front(".section\t")) {
      Next = Section = Symbols.lookup(Row.split(',').first);
    } else if (Row.consume_front("/*") && !Row.consumeInteger(16, Offset)) {
      if (Line *L = find(Section + Offset))
        L->Text = Row.split("*/").second.trim(" \t;");
      Next = Section + Offset + InstructionBytes;
    } else if (Row.consume_back(":")) {
      define(Row, Next);
      if (Line *L = find(Next); L && L->Label.empty())
        L->Label = Row;
    }
  }
}

/// An expression is a sum of numbers, symbols and `LABEL@srel`, which is an offset in a section.
std::optional<uint64_t> Listing::evaluate(StringRef Expression) {
  uint64_t Sum = 0;
  for (StringRef Term : split(Expression, '+')) {
    Term = Term.trim("() ");
    bool IsOffset = Term.consume_back("@srel");
    uint64_t Value = 0;
    if (auto Found = Symbols.find(Term); Found != Symbols.end())
      Value = Found->second;
    else if (!to_integer(Term, Value))
      return std::nullopt;
    // A label may stand just past the end of its section, so take the offset from the instruction
    // before it.
    const Line *Before = IsOffset ? find(Value - InstructionBytes) : nullptr;
    if (IsOffset && !Before)
      return std::nullopt;
    Sum += Before ? Before->Offset + InstructionBytes : Value;
  }
  return Sum;
}

Error Listing::decode(Line &L) {
  auto Resolve = [&](StringRef Expression) { return evaluate(Expression); };
  return machine::decode(L.Text, L.Encoding, Resolve).moveInto(L.Decoded);
}

std::string Listing::describe(uint64_t Address) {
  const Line *L = find(Address);
  return L ? formatv("{0:x4}: {1}", L->Offset, L->Text).str() : "its start";
}

void Listing::printProfile(raw_ostream &OS, uint64_t Warps) const {
  OS << "  per warp lanes offset\n";
  bool Skipped = false;
  for (const Line &L : Lines) {
    if (L.Issues == 0) {
      Skipped = true;
      continue;
    }
    if (std::exchange(Skipped, false))
      OS << "       ...\n";
    if (!L.Label.empty())
      OS << L.Label << ":\n";
    OS << formatv("{0,10:f3} {1,5:f1}   {2:x-4}  {3}\n", double(L.Issues) / double(Warps),
                  double(L.Lanes) / double(L.Issues), L.Offset, L.Text);
  }
}

} // namespace gputaint::machine
