//===- Memory.cpp - Loads, stores and atomics -------------------------------------------------===//
//
// Every access takes effect at once and in order, so the modifiers for scopes and caches, and the
// fences, have nothing to do here.
//
//===------------------------------------------------------------------------------------------===//

#include "test/machine/Numbers.h"

#include "llvm/Support/FormatVariadic.h"

#include <cstring>

#define SIZES "U8 S8 U16 S16 64 128"
#define SCOPES "STRONG CTA SM GPU SYS"
#define CACHING "E CONSTANT MMIO EF EL EN EU LU NA LTC64B LTC128B LTC256B " SCOPES
#define UPDATES "ADD MIN MAX INC DEC AND OR XOR EXCH 32 S32 64 S64 F32 F64 F16x2 BF16x2 FTZ RN"

using namespace llvm;

namespace gputaint::machine {

namespace {

enum class Space : uint8_t { Generic, Global, Shared, Local };

Space spaceOf(uint64_t Address) {
  if (Address - SharedWindow < WindowBytes)
    return Space::Shared;
  return Address - LocalWindow < WindowBytes ? Space::Local : Space::Global;
}

unsigned accessSize(const Step &S) {
  static constexpr Meaning<unsigned> Sizes[] = {{"U8", 1}, {"S8", 1},  {"U16", 2}, {"S16", 2},
                                                {"64", 8}, {"S64", 8}, {"F64", 8}, {"128", 16}};
  return S.I.choose(Sizes).value_or(4);
}

/// Returns the generic address that each lane means by operand \p Index.
Longs addresses(const Step &S, unsigned Index, Space In) {
  const Operand &O = S[Index];
  const Warp &W = S.W;
  uint32_t Uniform = W.Uniforms[O.UniformNumber];
  if (In == Space::Shared || In == Space::Local) {
    uint64_t Window = In == Space::Shared ? SharedWindow : LocalWindow;
    return lanewise(
        [&](uint32_t X) {
          return Window + ((uint64_t(X) * O.Scale + Uniform + O.Value) % WindowBytes);
        },
        W.Registers[O.Number]);
  }
  uint64_t Base =
      O.Value + Make_64(W.Uniforms[std::min<unsigned>(O.UniformNumber + 1, ZeroUniform)], Uniform);
  unsigned Upper = O.Narrow ? ZeroRegister : std::min<unsigned>(O.Number + 1, ZeroRegister);
  return lanewise([&](uint32_t Low, uint32_t High) { return Base + Make_64(High, Low); },
                  W.Registers[O.Number], W.Registers[Upper]);
}

enum class Access : uint8_t { Load, Store, Atomic };

/// Returns the host's address of the bytes that each active lane accesses through operand \p Index.
/// It also checks the access, and counts it.
PerLane<uint8_t *> locateLanes(Step &S, unsigned Index, Space In, Access Kind) {
  Longs Addresses = addresses(S, Index, In);
  unsigned Size = accessSize(S);
  PerLane<uint8_t *> Places;
  Mask Global = 0, Local = 0;
  forEachLane(S.Active, [&](unsigned Lane) {
    Space Found = spaceOf(Addresses[Lane]);
    if (In == Space::Global && Found != In)
      throw Stop(emu::Fault::BadAddress,
                 formatv("lane {0} used the on-chip address {1:x} as a global one", Lane,
                         Addresses[Lane]));
    Places[Lane] = S.locate(Addresses[Lane], Lane, Size);
    Global |= Mask(Found == Space::Global) << Lane;
    Local |= Mask(Found == Space::Local) << Lane;
    if (S.G.LeftBehind && Kind != Access::Load && Found != Space::Global)
      S.G.LeftBehind->noteStore(Found == Space::Shared, Places[Lane], Size);
  });
  if (Counts *Executed = S.G.Executed) {
    Executed->noteRequest(Addresses, Global);
    Executed->Atomics += Kind == Access::Atomic ? std::popcount(Global) : 0;
    Executed->LocalAccesses += Local != 0;
  }
  // A real warp would now wait for memory while others run, and they may race with it.
  S.EndsTurn |= Global != 0;
  return Places;
}

/// Loads operand 0 from each active lane's place.
void loadFrom(Step &S, function_ref<const uint8_t *(unsigned Lane)> Place) {
  unsigned Size = accessSize(S);
  bool Signed = S.has("S8") || S.has("S16");
  std::array<Words, 4> Values{};
  forEachLane(S.Active, [&](unsigned Lane) {
    const uint8_t *From = Place(Lane);
    for (unsigned Word = 0; Word < Size / 4; ++Word)
      std::memcpy(&Values[Word][Lane], From + (4 * Word), 4);
    if (Size < 4) {
      uint32_t X = Size == 1 ? From[0] : From[0] | From[1] << 8;
      Values[0][Lane] = Signed ? SignExtend32(X, 8 * Size) : X;
    }
  });
  for (unsigned Word = 0; 4 * Word < Size; ++Word)
    S.set(0, Values[Word], Word);
}

template <Space In> void load(Step &S) {
  PerLane<uint8_t *> Places = locateLanes(S, 1, In, Access::Load);
  loadFrom(S, [&](unsigned Lane) { return Places[Lane]; });
}

void loadConstant(Step &S) {
  loadFrom(S, [&, Size = accessSize(S)](unsigned Lane) { return S.constant(1, Lane, Size); });
}

template <Space In> void store(Step &S) {
  PerLane<uint8_t *> Places = locateLanes(S, 0, In, Access::Store);
  unsigned Size = accessSize(S);
  for (unsigned Word = 0; 4 * Word < Size; ++Word) {
    Words Values = S.bits(1, Word);
    forEachLane(S.Active, [&](unsigned Lane) {
      std::memcpy(Places[Lane] + (4 * Word), &Values[Lane], std::min(Size, 4U));
    });
  }
}

void copyToShared(Step &S) {
  PerLane<uint8_t *> To = locateLanes(S, 0, Space::Shared, Access::Store),
                     From = locateLanes(S, 1, Space::Global, Access::Load);
  unsigned Size = accessSize(S);
  forEachLane(S.Active, [&](unsigned Lane) { std::memcpy(To[Lane], From[Lane], Size); });
}

using Update = uint64_t (*)(uint64_t Old, uint64_t Given);

/// Returns the function that an atomic instruction applies. Signed operands must be passed to it
/// with their sign extended to 64 bits.
Update updateOf(const Step &S) {
  using U = uint64_t;
  static constexpr Meaning<Update> FloatSums[] = {
      {"F32",
       [](U A, U B) -> U {
         auto Read = [](U X) { return flushed(std::bit_cast<float>(uint32_t(X))); };
         return std::bit_cast<uint32_t>(flushed(Read(A) + Read(B)));
       }},
      {"F64",
       [](U A, U B) {
         return std::bit_cast<U>(std::bit_cast<double>(A) + std::bit_cast<double>(B));
       }},
      {"F16x2", [](U A, U B) -> U { return addHalves(APFloat::IEEEhalf(), A, B); }},
      {"BF16x2", [](U A, U B) -> U { return addHalves(APFloat::BFloat(), A, B); }},
  };
  static constexpr Meaning<Update> Signed[] = {
      {"ADD", [](U A, U B) { return A + B; }},
      {"MIN", [](U A, U B) -> U { return std::min<int64_t>(A, B); }},
      {"MAX", [](U A, U B) -> U { return std::max<int64_t>(A, B); }},
  };
  static constexpr Meaning<Update> Unsigned[] = {
      {"ADD", [](U A, U B) { return A + B; }},
      {"MIN", [](U A, U B) { return std::min(A, B); }},
      {"MAX", [](U A, U B) { return std::max(A, B); }},
      {"AND", [](U A, U B) { return A & B; }},
      {"OR", [](U A, U B) { return A | B; }},
      {"XOR", [](U A, U B) { return A ^ B; }},
      {"EXCH", [](U, U B) { return B; }},
      {"INC", [](U A, U B) { return A >= B ? 0 : A + 1; }},
      {"DEC", [](U A, U B) { return A == 0 || A > B ? B : A - 1; }},
      // POPC.INC has no operand, and adds one for each lane.
      {"POPC", [](U A, U) { return A + 1; }},
  };
  if (std::optional<Update> Sum = S.I.choose(FloatSums)) {
    if (!S.has("ADD"))
      refuse("a floating-point atomic other than a sum");
    return *Sum;
  }
  return S.has("S32") || S.has("S64") ? S.choose(Signed) : S.choose(Unsigned);
}

Longs atomicOperand(const Step &S, unsigned Index) {
  return accessSize(S) == 8 ? S.pair(Index)
                            : lanewise([](uint32_t X) { return uint64_t(X); }, S.bits(Index));
}

/// Replaces the value at the address in operand \p Index by the result of \p Compute, one lane
/// after another, and returns the old values.
Longs modify(Step &S, unsigned Index, Space In,
             function_ref<uint64_t(uint64_t Old, unsigned Lane)> Compute) {
  PerLane<uint8_t *> Places = locateLanes(S, Index, In, Access::Atomic);
  unsigned Size = accessSize(S);
  Longs Old{};
  forEachLane(S.Active, [&](unsigned Lane) {
    std::memcpy(&Old[Lane], Places[Lane], Size);
    uint64_t New = Compute(Old[Lane], Lane);
    std::memcpy(Places[Lane], &New, Size);
  });
  return Old;
}

Longs update(Step &S, unsigned Index, Space In) {
  Update Apply = updateOf(S);
  Longs Given = atomicOperand(S, Index + 1);
  auto Extend = [Signed = S.has("S32")](uint64_t X) { return Signed ? SignExtend64<32>(X) : X; };
  return modify(S, Index, In, [&](uint64_t Old, unsigned Lane) {
    return Apply(Extend(Old), Extend(Given[Lane]));
  });
}

/// Writes the result of an atomic instruction. Its predicate says whether the hardware could do the
/// operation in that kind of memory, which here it always can.
void setAtomicResult(Step &S, const Longs &Values) {
  S.setPredicate(0, AllLanes);
  if (accessSize(S) == 8)
    S.setPair(1, Values);
  else
    S.set(1, lanewise(Lo_32, Values));
}

template <Space In> void reduce(Step &S) { update(S, 0, In); }
template <Space In> void atomic(Step &S) { setAtomicResult(S, update(S, 2, In)); }

/// CAS returns the old value, and CAST whether it stored.
template <Space In> void compareAndSwap(Step &S) {
  Longs Wanted = atomicOperand(S, 3), New = atomicOperand(S, 4);
  Longs Old = modify(S, 2, In, [&](uint64_t Found, unsigned Lane) {
    return Found == Wanted[Lane] ? New[Lane] : Found;
  });
  auto Stored = [](uint64_t A, uint64_t B) { return uint64_t(A == B); };
  setAtomicResult(S, S.has("CAST") ? lanewise(Stored, Old, Wanted) : Old);
}

void querySpace(Step &S) {
  static constexpr Meaning<Space> Spaces[] = {
      {"G", Space::Global}, {"S", Space::Shared}, {"L", Space::Local}};
  if (S[1].Number != ZeroRegister)
    refuse("a register as the result of QSPC");
  S.setPredicate(0,
                 lanesWhere([Asked = S.choose(Spaces)](uint64_t A) { return spaceOf(A) == Asked; },
                            addresses(S, 2, Space::Generic)));
}

void nothing(Step &) {}

constexpr Form Forms[] = {
    {"LD", SIZES " " CACHING, "da", load<Space::Generic>},
    {"LDG", SIZES " " CACHING, "da", load<Space::Global>},
    {"LDS", SIZES, "da", load<Space::Shared>},
    {"LDL", SIZES " LU", "da", load<Space::Local>},
    {"LDC ULDC", SIZES, "dc", loadConstant},
    {"ST", SIZES " " CACHING, "ar", store<Space::Generic>},
    {"STG", SIZES " " CACHING, "ar", store<Space::Global>},
    {"STS", SIZES, "ar", store<Space::Shared>},
    {"STL", SIZES, "ar", store<Space::Local>},
    {"LDGSTS", "64 128 BYPASS " CACHING, "aa", copyToShared},
    {"RED", UPDATES " " CACHING, "ar", reduce<Space::Generic>},
    {"REDG", UPDATES " " CACHING, "ar", reduce<Space::Global>},
    {"ATOM", UPDATES " " CACHING, "Pdar", atomic<Space::Generic>},
    {"ATOMG", UPDATES " " CACHING, "Pdar", atomic<Space::Global>},
    {"ATOMS", UPDATES " POPC", "PdaV", atomic<Space::Shared>},
    {"ATOM", "CAS CAST SPIN 64 " CACHING, "Pdarr", compareAndSwap<Space::Generic>},
    {"ATOMG", "CAS 64 " CACHING, "Pdarr", compareAndSwap<Space::Global>},
    {"ATOMS", "CAS CAST SPIN 64", "Pdarr", compareAndSwap<Space::Shared>},
    {"QSPC", "E G S L", "pda", querySpace},
    {"MEMBAR", "SC ALL VC " SCOPES, "", nothing},
    {"CCTL", "IVALL", "", nothing},
    {"ERRBAR CGAERRBAR LDGDEPBAR UTMACMDFLUSH", "", "", nothing},
    {"DEPBAR", "LE", "st", nothing},
};

} // namespace

uint8_t *Step::locate(uint64_t Address, unsigned Lane, unsigned Size) {
  auto Fail = [&](StringRef Why, emu::Fault::KindTy Kind = emu::Fault::BadAddress) {
    return Stop(Kind,
                formatv("lane {0} accessed {1} bytes at {2:x}, {3}", Lane, Size, Address, Why));
  };
  if ((Address & (Size - 1)) != 0)
    throw Fail("which is misaligned");
  uint64_t Offset = Address % WindowBytes;
  switch (spaceOf(Address)) {
  case Space::Shared:
    if ((Offset < emu::SharedReservedBytes || Offset + Size > G.SharedBytes) &&
        (Offset < emu::GroupScratchOffset ||
         Offset + Size > emu::GroupScratchOffset + emu::GroupScratchBytes))
      throw Fail("outside the block's shared memory");
    return &G.Processor->Shared[Offset];
  case Space::Local:
    if (Offset + Size > StackTop)
      throw Fail("above its stack");
    if (StackTop - Offset > G.StackBytes)
      throw Fail(formatv("and so overflowed its stack of {0} bytes", G.StackBytes).str(),
                 emu::Fault::StackOverflow);
    return &W.Stacks[Lane].end()[-int64_t(StackTop - Offset)];
  default:
    if (!G.isAllocated(Address, Size))
      throw Fail("outside any allocation");
    return emu::untagged(reinterpret_cast<uint8_t *>(Address));
  }
}

ArrayRef<Form> memoryForms() { return Forms; }

} // namespace gputaint::machine
