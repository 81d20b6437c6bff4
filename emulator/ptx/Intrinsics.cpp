//===- Intrinsics.cpp - NVVM intrinsics, spelled as PTX -------------------===//

#include "emulator/ptx/Intrinsics.h"
#include "ptx/Matrix.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace gputaint::emu {

namespace {

/// Says how to write some intrinsics as PTX. Pattern is a regular expression
/// for the name after `llvm.nvvm.`, and the first row that matches is used. In
/// Ptx, `\N` stands for a group of the pattern, `<r>` for the result's type,
/// and `<a>` for the first argument's. For an integer those give only the
/// width, so they need an `s`, `u` or `b` in front. If Ptx has no semicolon,
/// the results and then the arguments are appended as its operands.
struct Spelling {
  StringLiteral Pattern, Ptx;
};

constexpr Spelling Spellings[] = {
    {R"(read\.ptx\.sreg\.lanemask\.(..))", R"(mov.u32 $0, %lanemask_\1;)"},
    {R"(read\.ptx\.sreg\.(.*))", R"(mov.u<r> $0, %\1;)"},

    {R"((add|mul|fma|div|rcp|sqrt|rsqrt|sin|cos|lg2|ex2))"
     R"(((\.(r[nzmp]|approx|full|ftz|sat|relu))*)(\.(d|f|b?f16(x2)?))?)",
     R"(\1\2.<r>)"},
    {R"(f(min|max)(\.ftz)?\.(d|f|b?f16(x2)?))", R"(\1\2.<r>)"},
    {R"(f(min|max)(\.ftz)?\.nan\.(f|b?f16(x2)?))", R"(\1\2.NaN.<r>)"},
    {R"(fabs(\.ftz)?)", R"(abs\1.<r>)"},
    {R"(neg\.bf16(x2)?)", "neg.<r>"},
    {R"(floor(\.ftz)?\.[fd])", R"(cvt.rmi\1.<r>.<r>)"},
    {R"(ceil(\.ftz)?\.[fd])", R"(cvt.rpi\1.<r>.<r>)"},
    {R"(trunc(\.ftz)?\.[fd])", R"(cvt.rzi\1.<r>.<r>)"},
    {R"(round(\.ftz)?\.[fd])", R"(cvt.rni\1.<r>.<r>)"},
    {R"(saturate(\.ftz)?\.[fd])", R"(cvt.sat\1.<r>.<r>)"},

    {R"([fd]2(i|ll)\.(r.)(\.ftz)?)", R"(cvt.\2i\3.s<r>.<a>)"},
    {R"([fd]2u(i|ll)\.(r.)(\.ftz)?)", R"(cvt.\2i\3.u<r>.<a>)"},
    {R"((i|ll)2[fd]\.(r.))", R"(cvt.\2.<r>.s<a>)"},
    {R"(u(i|ll)2[fd]\.(r.))", R"(cvt.\2.<r>.u<a>)"},
    {R"((d2f|ff?2b?f16(x2)?)\.(r[nzmp](\.ftz|\.relu)?))", R"(cvt.\3.<r>.<a>)"},
    {R"(f2h\.rn(\.ftz)?)", R"(cvt.rn\1.f16.f32)"},
    {R"(lohi\.i2d)", "mov.b64 $0, {$1, $2};"},
    {R"(d2i\.lo)", "mov.b64 {$0, _}, $1;"},
    {R"(d2i\.hi)", "mov.b64 {_, $0}, $1;"},

    {R"(mulhi\.u.*)", "mul.hi.u<r>"},
    {R"(mulhi\..*)", "mul.hi.s<r>"},
    {R"(mul24\.ui)", "mul24.lo.u32"},
    {R"(mul24\.i)", "mul24.lo.s32"},
    {R"(sad\.u.*)", "sad.u<r>"},
    {R"(sad\..*)", "sad.s<r>"},
    {"prmt", "prmt.b32"},
    {R"(bmsk\.(.*))", R"(bmsk.\1.b32)"},
    {R"(fsh([lr])\.clamp)", R"(shf.\1.clamp.b32 $0, $2, $1, $3;)"},
    {R"(idp4a\.(.)\.(.))", R"(dp4a.\g<1>32.\g<2>32)"},
    {R"(idp2a\.(.)\.(.))", R"({.reg .pred p; setp.ne.u32 p, $3, 0;)"
                           R"( @p dp2a.hi.\g<1>32.\g<2>32 $0, $1, $2, $4;)"
                           R"( @!p dp2a.lo.\g<1>32.\g<2>32 $0, $1, $2, $4;})"},

    {R"(shfl\.sync\.(.*)\..32)", R"(shfl.sync.\1.b32 $0, $2, $3, $4, $1;)"},
    {R"(shfl\.sync\.(.*)\..32p)", R"(shfl.sync.\1.b32 $0|$1, $3, $4, $5, $2;)"},
    {R"(vote\.(.*)\.sync)", R"(vote.sync.\1 $0, $2, $1;)"},
    {R"(match\.any\.sync\.i(..))", R"(match.any.sync.b\1 $0, $2, $1;)"},
    {R"(match\.all\.sync\.i(..)p)", R"(match.all.sync.b\1 $0|$1, $3, $2;)"},
    {R"(redux\.sync\.u(min|max))", R"(redux.sync.\1.u32)"},
    {R"(redux\.sync\.(add|min|max|and|or|xor))", R"(redux.sync.\1.s32)"},
    {R"((barrier\.cta\..*)\.(all|count))", R"(\1)"},
    {R"((bar\.warp\.sync|activemask|exit|nanosleep|membar\..*))", R"(\1)"},
    {R"((griddepcontrol\..*|pm\.event\.mask))", ";"},

    {R"(isspacep\.(global|shared|local))", R"(isspacep.\1)"},
    {R"(ldu\.global\..)", "ld.global.b<bits> $0, [$1];"},
    {R"(atomic\.cas\.gen\.i\..*)", "atom.cas.b<r> $0, [$1], $2, $3;"},
    {R"(atomic\.add\.gen\.f\..*)", "atom.add.<r> $0, [$1], $2;"},
    {R"(atomic\.(.*)\.gen\.i\..*)", R"(atom.\1.s<r> $0, [$1], $2;)"},
    {R"(cp\.async\.(c.)\.shared\.global\.([0-9]+))",
     R"(cp.async.\1.shared.global [$0], [$1], \2;)"},
    {R"(cp\.async\.(c.)\.shared\.global\.([0-9]+)\.s)",
     R"(cp.async.\1.shared.global [$0], [$1], \2, $2;)"},
    {R"(cp\.async\.mbarrier\.arrive(\.noinc)?(\.shared)?)",
     R"(cp.async.mbarrier.arrive\1\2.b64 [$0];)"},
    {R"(cp\.async\.bulk\.(commit|wait)\.group.*)", ";"},
    {R"(f2tf32\.(rna|rn|rz))", R"(cvt.\1.tf32.f32)"},
    {R"(cp\.async\.(commit\.group|wait\.all|wait\.group))", ";"},
};

std::string typeName(Type *Ty) {
  std::string Name = utostr(Ty->getScalarSizeInBits());
  if (Ty->isFPOrFPVectorTy())
    Name.insert(0, Ty->getScalarType()->isBFloatTy() ? "bf" : "f");
  return Ty->isVectorTy() ? Name + "x2" : Name;
}

void replaceAll(std::string &Text, StringRef From, StringRef To) {
  for (size_t At = 0; (At = Text.find(From, At)) != std::string::npos;)
    Text.replace(At, From.size(), To);
}

/// Spells a `wmma`, `ldmatrix` or `stmatrix`. The intrinsic's name serves as
/// the mnemonic.
std::string spellMatrix(const Function &F, StringRef Name) {
  unsigned Next = 0;
  auto List = [&](size_t Count) {
    std::string Text;
    for (size_t I = 0; I < Count; ++I)
      Text += (I ? ", $" : "{$") + utostr(Next++);
    return Text + "}";
  };
  SmallVector<std::string> Operands;
  if (size_t Results = ptx::outputTypes(F.getReturnType()).size())
    Operands.push_back(List(Results));
  if (std::optional Shape = Name.starts_with("wmma.")
                                ? ptx::Product::parse(Name)
                                : std::nullopt) {
    for (const ptx::Fragment &Input : {Shape->A, Shape->B, Shape->C})
      Operands.push_back(List(Input.Registers));
    return (Name + " " + join(Operands, ", ") + ";").str();
  }
  bool HasStride = Name.contains(".stride");
  Operands.push_back("[$" + utostr(Next++) + "]");
  if (Name.contains(".store.") || Name.starts_with("stmatrix"))
    Operands.push_back(List(F.arg_size() - 1 - HasStride));
  if (HasStride)
    Operands.push_back("$" + utostr(Next));
  bool Shared = F.getArg(0)->getType() ==
                PointerType::get(F.getContext(), ptx::SharedSpace);
  return (Name + (Shared ? ".shared " : " ") + join(Operands, ", ") + ";")
      .str();
}

} // namespace

InlineAsm *intrinsicAsPtx(const Function &F) {
  if (F.getIntrinsicID() == Intrinsic::not_intrinsic)
    return nullptr;
  StringRef Name = Intrinsic::getBaseName(F.getIntrinsicID());
  Name.consume_front("llvm.nvvm.");
  static const auto *Patterns = [] {
    auto *Compiled = new std::vector<Regex>;
    for (const Spelling &S : Spellings)
      Compiled->emplace_back(("^" + S.Pattern + "$").str());
    return Compiled;
  }();
  auto Found =
      find_if(*Patterns, [&](const Regex &R) { return R.match(Name); });
  bool IsMatrix = is_contained<StringRef>({"wmma", "ldmatrix", "stmatrix"},
                                          Name.split('.').first);
  if (Found == Patterns->end() && !IsMatrix)
    return nullptr;

  std::string Text =
      IsMatrix ? spellMatrix(F, Name)
               : Found->sub(Spellings[Found - Patterns->begin()].Ptx, Name);
  Type *Result = F.getReturnType();
  replaceAll(Text, "<r>", typeName(Result));
  replaceAll(Text, "<bits>", utostr(Result->getPrimitiveSizeInBits()));
  if (!F.arg_empty())
    replaceAll(Text, "<a>", typeName(F.getArg(0)->getType()));

  SmallVector<StringRef> Constraints(Result->isStructTy()
                                         ? Result->getStructNumElements()
                                         : !Result->isVoidTy(),
                                     "=r");
  Constraints.append(F.arg_size(), "r");
  if (!StringRef(Text).contains(';')) {
    for (unsigned I = 0; I < Constraints.size(); ++I)
      Text += (I ? ", $" : " $") + utostr(I);
    Text += ';';
  }
  return InlineAsm::get(F.getFunctionType(), Text, join(Constraints, ","),
                        true);
}

} // namespace gputaint::emu
