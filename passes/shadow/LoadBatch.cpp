//===- LoadBatch.cpp - Reads several shadows together ---------------------===//

#include "passes/shadow/LoadBatch.h"

#include "common/abi/TaintMap.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace gputaint {

namespace {

constexpr size_t MaxLoads = 64, MaxGlobalAddresses = 8;

/// These are rough counts of machine instructions: for a look-up on the map,
/// for a read from an array's shadow, and for the check of its bounds.
constexpr unsigned LookUpCost = 10, CellCost = 2, CheckCost = 4;
/// The least cost that is worth a branch around it. If one shadow has to be
/// read first in order to decide, the other reads must wait for it, so the
/// second, higher limit applies.
constexpr unsigned LeastSkipped = 10, LeastSkippedAfterFirst = 20;
/// The least number of reads from one array for which it pays to note whether
/// the array has held a secret.
constexpr size_t LeastFromTile = 8;

/// The bytes of a class are joined into a new root only if they lie in this
/// many windows. With fewer, it is cheaper to keep the windows' own roots.
constexpr unsigned LeastJoined = 3;
/// Up to MaxLoose taints that leave a skippable part get a word each. More are
/// packed, and a part with more than MaxPacked is not skipped.
constexpr size_t MaxLoose = 4, MaxPacked = size_t(4) * WordBits;

void include(IRBuilderBase &B, Value *&All, Value *More) {
  All = All ? B.CreateOr(All, More) : More;
}

} // namespace

Shadow LoadBatch::add(const Piece &Load) {
  Shadow Bytes = RootWords.addPending(Load.Size);
  LoadOfWord[Bytes.front().terms().front().Word] = Loads.size();
  Loads.push_back(Load);
  if (!Load.Where.isArray())
    GlobalAddresses.insert(
        SplitAddress(Load.Pointer, Load.By->getDataLayout()).key());
  return Bytes;
}

bool LoadBatch::isFull() const {
  return Loads.size() >= MaxLoads ||
         GlobalAddresses.size() >= MaxGlobalAddresses;
}

void LoadBatch::addSum(const Taint &Byte) {
  std::map<unsigned, uint32_t> Feeds;
  for (Taint::Term Term : Byte.terms())
    if (RootWords.isPending(Term)) {
      auto [In, Offset] = WindowOfLoad[LoadOfWord.at(Term.Word)];
      Feeds[In] |= Term.Mask << Offset;
    }
  Sums.push_back(
      {RootWords.withoutPending(Byte), {Feeds.begin(), Feeds.end()}});
}

/// Finds the windows of global memory that feed the same sums in the same way,
/// and lets those at equal distances share one look-up.
void LoadBatch::findSeries() {
  using Fed = SmallVector<std::pair<unsigned, uint32_t>>;
  SmallVector<Fed> FedBy(Windows.size());
  for (auto [Index, Each] : enumerate(Sums))
    for (auto [In, Bytes] : Each.Feeds)
      FedBy[In].emplace_back(Index, Bytes);
  std::map<std::pair<unsigned, Fed>, SmallVector<Window *>> Alike;
  for (auto [Each, Its] : zip(Windows, FedBy))
    if (Each.Bytes.Where.Kind == Place::Global)
      Alike[{Each.Bytes.Size, Its}].push_back(&Each);
  for (const SmallVector<Window *> &Group : make_second_range(Alike))
    joinSeries(Group, RootWords.layout());
  for (Sum &Each : Sums)
    erase_if(Each.Feeds,
             [&](auto Feed) { return Windows[Feed.first].Count == 0; });
}

SmallVector<LoadBatch::Component> LoadBatch::findComponents() const {
  IntEqClasses Together(Windows.size());
  BitVector IsNeeded(Windows.size());
  for (const Sum &Each : Sums)
    for (unsigned In : make_first_range(Each.Feeds)) {
      Together.join(In, Each.Feeds.front().first);
      IsNeeded.set(In);
    }
  MapVector<unsigned, Component> Parts;
  for (unsigned In : IsNeeded.set_bits())
    Parts[Together.findLeader(In)].Windows.push_back(In);
  for (auto [Index, Each] : enumerate(Sums))
    Parts[Together.findLeader(Each.Feeds.front().first)].Sums.push_back(Index);
  return to_vector(make_second_range(Parts));
}

SmallVector<LoadBatch::Class>
LoadBatch::findClasses(ArrayRef<unsigned> WindowIds,
                       ArrayRef<unsigned> SumIds) const {
  // For each byte of each window, the sums that it feeds.
  std::map<std::pair<unsigned, unsigned>, SmallVector<unsigned>> SumsOfByte;
  for (unsigned Index : SumIds)
    for (auto [In, Bytes] : Sums[Index].Feeds)
      for (Bytes = binary_search(WindowIds, In) ? Bytes : 0; Bytes;
           Bytes &= Bytes - 1)
        SumsOfByte[{In, countr_zero(Bytes)}].push_back(Index);
  SmallVector<Class> Classes;
  std::map<SmallVector<unsigned>, size_t> ClassOfSums;
  for (const auto &[Byte, Its] : SumsOfByte) {
    auto [Entry, IsNew] = ClassOfSums.try_emplace(Its, Classes.size());
    if (IsNew)
      Classes.push_back({Its, SmallDenseMap<unsigned, uint32_t>()});
    Classes[Entry->second].Bytes[Byte.first] |= 1U << Byte.second;
  }
  return Classes;
}

unsigned LoadBatch::costOf(ArrayRef<unsigned> WindowIds) const {
  std::set<SplitAddress::Key> Checks;
  unsigned Cost = 0;
  for (unsigned In : WindowIds) {
    const Piece &Bytes = Windows[In].Bytes;
    Cost +=
        Bytes.Where.isArray() ? CellCost : LookUpCost + Windows[In].Count - 1;
    if (Bytes.Where.isArray())
      Checks.insert(
          SplitAddress(Bytes.Pointer, Bytes.By->getDataLayout()).key());
  }
  return Cost + (Checks.size() * CheckCost);
}

void LoadBatch::flush(ArrayRef<Shadow *> Alive) {
  Windows = findWindows(Loads, RootWords.layout());
  WindowOfLoad.resize(Loads.size());
  for (auto [Index, Each] : enumerate(Windows))
    for (auto [Load, Offset] : Each.Members)
      WindowOfLoad[Load] = {Index, Offset};

  std::map<Taint, unsigned> Distinct;
  SmallVector<std::pair<Taint *, unsigned>> Waiting;
  for (Shadow *Bytes : Alive)
    for (Taint &Byte : *Bytes)
      if (RootWords.hasPending(Byte)) {
        auto [Entry, IsNew] = Distinct.try_emplace(Byte, Sums.size());
        if (IsNew)
          addSum(Byte);
        Waiting.emplace_back(&Byte, Entry->second);
      }
  findSeries();
  for (Component &Part : findComponents())
    flush(Part);
  for (auto [Byte, Index] : Waiting)
    *Byte = Sums[Index].RealRoots;

  Loads.clear();
  LoadOfWord.clear();
  GlobalAddresses.clear();
  Sums.clear();
}

void LoadBatch::flush(Component &Part) {
  if (RootWords.hasLabels())
    return read(Part.Windows, Part.Sums, true);
  // Reads can be skipped only if all their sums are tainted already, which a
  // sum that starts in this batch never is. But if the first window feeds all
  // such sums, it can be read first, and its taint can decide for the other
  // windows.
  unsigned First = Part.Windows.front();
  auto IsClean = [&](unsigned Index) {
    return Sums[Index].RealRoots.isClean();
  };
  if (any_of(Part.Sums, IsClean) &&
      costOf(ArrayRef(Part.Windows).drop_front()) >= LeastSkippedAfterFirst &&
      all_of(make_filter_range(Part.Sums, IsClean), [&](unsigned Index) {
        return Sums[Index].Feeds.front().first == First;
      })) {
    read(First, Part.Sums, true);
    Part.Windows.erase(Part.Windows.begin());
    erase_if(Part.Sums, [&](unsigned Index) {
      return Sums[Index].Feeds.back().first == First;
    });
  }
  if (any_of(Part.Sums, IsClean) || Part.Sums.size() > MaxPacked ||
      costOf(Part.Windows) < LeastSkipped || !readUnlessTainted(Part))
    read(Part.Windows, Part.Sums, true);
}

/// Reads the windows of \p Part behind a branch that skips them if all its sums
/// are tainted already. Returns false, and emits nothing, if that test would be
/// too long.
bool LoadBatch::readUnlessTainted(const Component &Part) {
  auto SumTaints = [&] {
    return map_to_vector(Part.Sums,
                         [&](unsigned Index) { return Sums[Index].RealRoots; });
  };
  Value *AreTainted = RootWords.testAll(SumTaints());
  if (!AreTainted)
    return false;
  // Sums of single bytes belong to a value that is only being moved. They are
  // packed, so that its bytes' roots stay side by side in one word.
  auto IsOneByte = [&](unsigned Index) {
    return has_single_bit(Sums[Index].Feeds.back().second);
  };
  bool IsLoose = Part.Sums.size() == 1 || (Part.Sums.size() <= MaxLoose &&
                                           none_of(Part.Sums, IsOneByte));
  auto Words = [&]() -> Values {
    if (!IsLoose)
      return RootWords.masks(SumTaints());
    return map_to_vector(SumTaints(),
                         [&](const Taint &T) { return RootWords.any(T); });
  };
  Values AllSet;
  for (size_t Done = 0; Done < Part.Sums.size(); Done += WordBits)
    AllSet.push_back(B.getInt32(
        abi::lowBits(std::min<size_t>(Part.Sums.size() - Done, WordBits))));
  Value *IsNeeded = B.CreateNot(AreTainted);
  Values Results = emitIf(IsNeeded, IsLoose ? Words() : AllSet, [&] {
    read(Part.Windows, Part.Sums, false);
    return Words();
  });
  Shadow New =
      IsLoose ? Shadow() : RootWords.addWords(Results, Part.Sums.size());
  for (auto [Position, Index] : enumerate(Part.Sums))
    Sums[Index].RealRoots =
        IsLoose ? RootWords.addAny(Results[Position]) : New[Position];
  return true;
}

/// Reads the windows \p WindowIds, which lie in one shared array, behind a
/// branch that skips them while the array has never held a secret. Returns
/// false, and emits nothing, if that branch would not pay.
bool LoadBatch::readUnlessClean(ArrayRef<unsigned> WindowIds,
                                ArrayRef<unsigned> SumIds) {
  if (WindowIds.size() < LeastFromTile)
    return false;
  SmallVector<Class> Classes = findClasses(WindowIds, SumIds);
  if (Classes.size() > MaxLoose)
    return false;
  // A load that goes outside its array may find a secret in another one, so the
  // bounds checks are never skipped.
  BoundsChecks Checks;
  for (unsigned In : WindowIds)
    Checks.plan(Windows[In].Bytes);
  SmallVector<Arrays::Cell> Cells;
  for (unsigned In : WindowIds)
    Cells.push_back(Memory.locate(B, Windows[In].Bytes, Checks));
  Values Missed(Classes.size());
  for (auto [Each, Word] : zip(Classes, Missed)) {
    SmallSetVector<Value *, 4> Checked;
    for (auto [In, At] : zip(WindowIds, Cells))
      if (Each.Bytes.contains(In))
        Checked.insert(At.Missed);
    Word = B.CreateOr(Checked.getArrayRef());
  }
  Values Results =
      emitIf(Memory.hasHeldSecret(B, Windows[WindowIds.front()].Bytes.Where),
             Missed, [&] {
               Values Joined = Missed;
               for (auto [In, At] : zip(WindowIds, Cells)) {
                 LoadedBits Loaded = Memory.loadCell(B, Windows[In].Bytes, At);
                 for (auto [Each, Word] : zip(Classes, Joined))
                   if (uint32_t Bytes = Each.Bytes.lookup(In))
                     include(B, Word, Loaded.join(B, Bytes));
               }
               return Joined;
             });
  for (auto [Each, Word] : zip(Classes, Results)) {
    Taint Root = RootWords.addAny(Word);
    for (unsigned Index : Each.Sums)
      Sums[Index].RealRoots |= Root;
  }
  return true;
}

/// Adds the taint of the windows \p WindowIds to the sums \p Fed. With
/// \p BesideLoads each shadow is read just before the program's own load, so
/// that the two are in flight together.
void LoadBatch::read(ArrayRef<unsigned> WindowIds, ArrayRef<unsigned> SumIds,
                     bool BesideLoads) {
  MapVector<Value *, SmallVector<unsigned>> OfTile;
  for (unsigned In : WindowIds)
    if (const Place &Where = Windows[In].Bytes.Where;
        Where.Kind == Place::Shared && !Where.Escapes)
      OfTile[Where.Object].push_back(In);
  SmallVector<unsigned> Rest(WindowIds);
  for (const SmallVector<unsigned> &Tile : make_second_range(OfTile))
    if (readUnlessClean(Tile, SumIds))
      erase_if(Rest, [&](unsigned In) { return binary_search(Tile, In); });

  BoundsChecks Checks;
  for (unsigned In : Rest)
    if (Windows[In].Bytes.Where.isArray())
      Checks.plan(Windows[In].Bytes);
  SmallVector<Class> Classes = findClasses(Rest, SumIds);
  Values Joined(Classes.size());
  DenseSet<std::pair<const Class *, Value *>> HasMissed;
  SmallVector<std::pair<unsigned, LoadedBits>> KeptWhole;
  for (unsigned In : Rest) {
    const Piece &Bytes = Windows[In].Bytes;
    IRBuilderBase::InsertPointGuard Guard(B);
    if (BesideLoads)
      B.SetInsertPoint(Bytes.By);
    Arrays::Cell At{};
    if (Bytes.Where.isArray())
      At = Memory.locate(B, Bytes, Checks);
    LoadedBits Loaded =
        At.Address
            ? Memory.loadCell(B, Bytes, At)
            : Memory.loadPiece(B, Bytes, Windows[In].Count, Windows[In].Stride);
    bool IsKept = false;
    for (auto [Each, Word] : zip(Classes, Joined)) {
      uint32_t ItsBytes = Each.Bytes.lookup(In);
      if (!ItsBytes || Each.Bytes.size() < LeastJoined) {
        IsKept |= ItsBytes != 0;
        continue;
      }
      include(B, Word, Loaded.join(B, ItsBytes));
      if (At.Missed && HasMissed.insert({&Each, At.Missed}).second)
        include(B, Word, At.Missed);
    }
    if (IsKept && At.Missed)
      Loaded.addMiss(B, At.Missed);
    if (IsKept)
      KeptWhole.emplace_back(In, Loaded);
  }

  SmallVector<Taint> Taints;
  for (Value *Word : Joined)
    Taints.push_back(Word ? RootWords.addAny(Word) : Taint());
  for (auto [In, Loaded] : KeptWhole) {
    Shadow New =
        RootWords.addTaints(Loaded.Bits, Loaded.rootOf(Loaded.Size - 1) + 1);
    for (auto [Each, Word, T] : zip(Classes, Joined, Taints))
      for (uint32_t ItsBytes = Word ? 0 : Each.Bytes.lookup(In); ItsBytes;
           ItsBytes &= ItsBytes - 1)
        T |= New[Loaded.rootOf(countr_zero(ItsBytes))];
  }
  for (auto [Each, T] : zip(Classes, Taints))
    for (unsigned Index : Each.Sums)
      Sums[Index].RealRoots |= T;
}

/// No block may be split yet. So the body is emitted in line between two
/// placeholders, and selects stand for its results until the deferred work
/// makes the branch.
LoadBatch::Values LoadBatch::emitIf(Value *Condition,
                                    ArrayRef<Value *> Otherwise,
                                    function_ref<Values()> Body) {
  auto *Begin = B.Insert(new FreezeInst(Condition), "reads");
  RootWords.stopSharingWords();
  Values Results = Body();
  RootWords.stopSharingWords();
  auto *End = B.Insert(new FreezeInst(Condition));
  for (auto [Result, Skipped] : zip_equal(Results, Otherwise))
    Result = B.Insert(SelectInst::Create(Begin, Result, Skipped));

  Deferred.emplace_back([Begin, End, Results] {
    BasicBlock *Head = Begin->getParent(), *Last = End->getParent(),
               *After = Last->splitBasicBlock(End),
               *First = Head->splitBasicBlock(Begin->getNextNode(), "shadows");
    ReplaceInstWithInst(Head->getTerminator(),
                        BranchInst::Create(First, After, Begin));
    End->eraseFromParent();
    for (Value *Result : Results) {
      auto *Select = cast<SelectInst>(Result);
      PHINode *Either =
          PHINode::Create(Select->getType(), 2, "", After->begin());
      Either->addIncoming(Select->getTrueValue(), Last == Head ? First : Last);
      Either->addIncoming(Select->getFalseValue(), Head);
      // Other deferred work may still refer to the select, so it is not
      // deleted. The clean-up after linking folds it.
      Select->setOperand(1, Either);
      Select->setOperand(2, Either);
    }
  });
  return Results;
}

} // namespace gputaint
