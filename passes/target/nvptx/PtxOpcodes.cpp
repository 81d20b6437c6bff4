//===- PtxOpcodes.cpp - What each statement of inline PTX does ------------===//
//
// The table here gives each opcode its shape, which says how taint flows
// through it, and its traits, which say what else it does: above all, which
// other threads it waits for.
//
//===----------------------------------------------------------------------===//

#include "passes/target/nvptx/NVPTX.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;
using gputaint::ptx::Operand;

namespace gputaint {

namespace {

struct Row {
  /// The opcodes' shape, or std::nullopt if taint cannot be followed through
  /// them.
  std::optional<Shape> Kind;
  Trait Traits;
  /// The opcodes, with spaces between them. Each has as many of its modifiers
  /// as are needed to tell it from those of other rows.
  StringLiteral Names;
};

constexpr Trait Plain = Trait::None, Lanes = Trait::WaitsForLanes,
                Block = Trait::WaitsForBlock, Group = Trait::WaitsForGroup;

constexpr Row Opcodes[] = {
    {Shape::Bytewise, Plain, "mov and or xor not"},
    {Shape::Arithmetic, Plain,
     "abs add bfe bfi bfind bmsk brev clz cnot copysign cos cvt cvta div dp2a "
     "dp4a ex2 fma fns isspacep lg2 lop3 mad mad24 max min mul mul24 neg popc "
     "prmt rcp rem rsqrt sad selp set setp shf shl shr sin slct sqrt sub szext "
     "tanh testp vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 "
     "vmad vmax vmax2 vmax4 vmin vmin2 vmin4 vset vset2 vset4 vshl vshr vsub "
     "vsub2 vsub4"},
    {Shape::Arithmetic, Lanes, "activemask"},
    {Shape::WithCarry, Plain, "addc subc madc"},
    {Shape::Collective, Lanes, "match redux shfl vote"},
    {Shape::Collective, Block,
     "bar.red barrier.red bar.cta.red barrier.cta.red"},
    {Shape::Inert, Block,
     "bar.sync barrier.sync bar.cta.sync barrier.cta.sync"},
    {Shape::Inert, Lanes, "bar.warp"},
    {Shape::Inert, Group, "bar barrier"},
    {Shape::Inert, Group | Trait::ChangesRegisterCount, "setmaxnreg"},
    {Shape::Inert, Plain,
     "applypriority brkpt fence griddepcontrol membar nanosleep pmevent "
     "prefetch prefetchu trap cp.async.commit_group cp.async.wait_group "
     "cp.async.wait_all cp.async.mbarrier cp.async.bulk.commit_group "
     "cp.async.bulk.wait_group cp.async.bulk.prefetch"},
    {Shape::Control, Plain, "createpolicy"},
    {Shape::Control, Lanes, "elect"},
    {Shape::Control, Group, "mbarrier"},
    {Shape::Memory, Plain, "atom ld ldu red st"},
    {Shape::Copy, Trait::StartsCopy, "cp.async"},
    {Shape::Copy, Trait::StartsBulkCopy, "cp.async.bulk"},
    {Shape::Matrix, Lanes, "ldmatrix mma movmatrix stmatrix"},
    {Shape::Branch, Plain, "bra"},
    {std::nullopt, Plain, "exit ret tex tld4 txq suld sust sured suq"},
    {std::nullopt, Lanes, "wmma"},
};

struct SpecialRegister {
  /// The starts of the registers' names, with spaces between them.
  StringLiteral Prefixes;
  Trait Traits;
};

constexpr SpecialRegister SpecialRegisters[] = {
    {"%tid. %ntid. %ctaid. %nctaid. %laneid %lanemask_ %warpid %nwarpid %smid "
     "%nsmid %gridid %clock %globaltimer %envreg %cluster %nclusterid "
     "%is_explicit_cluster WARP_SZ",
     Plain},
    {"%dynamic_smem_size %total_smem_size %aggr_smem_size",
     Trait::ReadsSharedSize},
    {"%reserved_smem_offset", Trait::ReachesUnnamedShared},
};

/// Returns the row with the longest name that the mnemonic of \p S starts with,
/// or null if there is none.
const Row *rowOf(const ptx::Statement &S) {
  static const StringMap<const Row *> ByName = [] {
    StringMap<const Row *> All;
    for (const Row &Each : Opcodes)
      for (StringRef Name : split(Each.Names, ' '))
        All[Name] = &Each;
    return All;
  }();
  for (StringRef Name = S.Mnemonic;; Name = Name.rsplit('.').first)
    if (const Row *Found = ByName.lookup(Name); Found || !Name.contains('.'))
      return Found;
}

const SpecialRegister *findSpecialRegister(StringRef Name) {
  const auto *Found = find_if(SpecialRegisters, [&](const SpecialRegister &R) {
    return startsWithAny(Name, R.Prefixes);
  });
  return Found == std::end(SpecialRegisters) ? nullptr : Found;
}

Trait traitsOf(ArrayRef<Operand> Operands) {
  Trait All = Trait::None;
  for (const Operand &Op : Operands) {
    All |= traitsOf(Op.Parts);
    if (const SpecialRegister *Special =
            Op.Kind == Operand::Name ? findSpecialRegister(Op.Text) : nullptr)
      All |= Special->Traits;
  }
  return All;
}

/// Whether the barrier \p S names a number of threads, and so may be for only
/// part of the block. That number follows the barrier's own. A reduction also
/// has a result and a predicate among its operands.
bool countsThreads(const ptx::Statement &S) {
  return S.Operands.size() > (S.has("red") ? 3 : 1);
}

} // namespace

bool isSpecialRegister(StringRef Name) { return findSpecialRegister(Name); }

std::optional<Shape> shapeOf(const ptx::Statement &S) {
  const Row *Found = rowOf(S);
  return Found ? Found->Kind : std::nullopt;
}

Trait traitsOfPtx(const CallBase &Call) {
  std::optional<ptx::Program> Program =
      expectedToOptional(ptx::parse(spelling(Call)));
  // The parser accepts no declarations but those of registers. So text that it
  // refuses may declare shared memory of its own, besides doing anything else.
  if (!Program)
    return Trait::OfUnknown | Trait::ReadsSharedSize |
           Trait::ReachesUnnamedShared;
  bool Branches = any_of(Program->Statements, [](const ptx::Statement &S) {
    return !S.Label.empty() || shapeOf(S) == Shape::Branch;
  });
  Trait All = Trait::None;
  for (const ptx::Statement &S : Program->Statements) {
    const Row *Found = rowOf(S);
    Trait OfStatement = Found             ? Found->Traits
                        : S.Label.empty() ? Trait::OfUnknown
                                          : Trait::None;
    // The IR's control flow does not show which threads skip a guarded
    // statement, or one among branches. So such a wait counts as one for a
    // group.
    if (any(OfStatement & Trait::AnyWait) &&
        (S.Guard || Branches || (OfStatement == Block && countsThreads(S))))
      OfStatement |= Group;
    All |= OfStatement | traitsOf(S.Operands);
  }
  return All;
}

} // namespace gputaint
