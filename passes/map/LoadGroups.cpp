//===- LoadGroups.cpp - Loads that can share a shadow access --------------===//

#include "passes/map/LoadGroups.h"

#include "passes/analysis/Effects.h"
#include "passes/map/Addresses.h"

#include <map>

using namespace llvm;

namespace gputaint {
namespace {

using Member = LoadGroup::Member;

class Grouper {
public:
  explicit Grouper(const Target &T) : T(T) {}

  void add(LoadInst &Load) {
    auto [Terms, Offset] =
        splitAddress(Load.getPointerOperand(), Load.getDataLayout());
    auto [Entry, IsNew] = Places.try_emplace(Terms, Pending.size());
    if (IsNew)
      Pending.emplace_back();
    // No distance between two of them then overflows.
    if (isInt<48>(Offset))
      Pending[Entry->second].push_back({&Load, Offset});
  }

  void flush() {
    for (SmallVector<Member> &Loads : Pending) {
      sort(Loads, [](Member A, Member B) { return A.Offset < B.Offset; });
      for (ArrayRef<Member> Rest = Loads; !Rest.empty();) {
        size_t Taken = takeNeighbours(Rest);
        Rest = Rest.drop_front(Taken > 1 ? Taken : takeSeries(Rest));
      }
    }
    Pending.clear();
    Places.clear();
  }

  std::vector<LoadGroup> Groups;

private:
  static int64_t sizeOf(Member M) {
    return int64_t(M.Load->getDataLayout()
                       .getTypeStoreSize(M.Load->getType())
                       .getFixedValue());
  }

  size_t take(ArrayRef<Member> Loads, int64_t Stride, int64_t Size) {
    if (Loads.size() < 2)
      return 1;
    Groups.push_back({to_vector(Loads), unsigned(Stride), unsigned(Size)});
    for (Member &M : Groups.back().Members)
      M.Offset -= Loads.front().Offset;
    return Loads.size();
  }

  size_t takeNeighbours(ArrayRef<Member> Loads) {
    auto EndOf = [&](Member M) {
      return M.Offset + sizeOf(M) - Loads.front().Offset;
    };
    ArrayRef<Member> Near = Loads.take_while(
        [&](Member M) { return EndOf(M) <= abi::BytesPerWord; });
    int64_t Size = 0;
    for (Member M : Near)
      Size = std::max(Size, EndOf(M));
    return take(Near, 0, Size);
  }

  size_t takeSeries(ArrayRef<Member> Loads) {
    Member First = Loads.front();
    int64_t Stride = Loads.size() > 1 ? Loads[1].Offset - First.Offset : 0;
    if (Stride % abi::BytesPerWord != 0 || !isUInt<20>(Stride) || Stride == 0 ||
        First.Load->getType()->isVectorTy() || !sumOf(*First.Load))
      return 1;
    int64_t Next = First.Offset;
    return take(Loads.take_front(abi::MaxSeries).take_while([&](Member M) {
      return M.Offset == std::exchange(Next, Next + Stride) &&
             M.Load->getType() == First.Load->getType() &&
             int64_t(M.Load->getAlign().value()) >= sizeOf(M) &&
             sumOf(*M.Load) == sumOf(*First.Load);
    }),
                Stride, sizeOf(First));
  }

  /// The last of the arithmetic that alone uses \p Load, or null.
  const Instruction *sumOf(const Instruction &Load) {
    SmallVector<const Instruction *> Chain;
    const Instruction *Last = nullptr;
    for (const Instruction *I = &Load; I->hasOneUser(); I = Last) {
      const Instruction *Next = I->user_back();
      if (Effect E = effectOf(*Next, T);
          E.Kind != Effect::Compute || !E.Flow.empty() ||
          laneCount(Next->getType()) != 1 || isa<FreezeInst>(Next))
        break;
      if (const Instruction *Known = Sums.lookup(Next)) {
        Last = Known;
        break;
      }
      Chain.push_back(Last = Next);
    }
    for (const Instruction *I : Chain)
      Sums[I] = Last;
    return Last;
  }

  const Target &T;
  std::map<AddressBase, size_t> Places;
  std::vector<SmallVector<Member>> Pending;
  DenseMap<const Instruction *, const Instruction *> Sums;
};

} // namespace

std::vector<LoadGroup> findLoadGroups(BasicBlock &BB, Filter &Keep,
                                      const Target &T) {
  Grouper All(T);
  for (Instruction &I : BB) {
    auto *Load = dyn_cast<LoadInst>(&I);
    const auto *Call = dyn_cast<CallBase>(&I);
    if (I.mayHaveSideEffects() || (Call && Call->mayReadFromMemory()))
      All.flush();
    else if (Load && Load->isSimple() && Keep.keeps(Load) &&
             effectOf(I, T).Kind == Effect::Load)
      All.add(*Load);
  }
  All.flush();
  return std::move(All.Groups);
}

} // namespace gputaint
