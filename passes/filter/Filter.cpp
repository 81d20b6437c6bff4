//===- Filter.cpp - Decides what gets a shadow ----------------------------===//

#include "passes/filter/Filter.h"

#include "passes/analysis/Divisions.h"
#include "passes/analysis/Effects.h"
#include "passes/filter/Unwritten.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ModuleSlotTracker.h"

using namespace llvm;

namespace gputaint {

namespace {

/// Returns the nodes to which a path of one or more \p Edges leads from
/// \p Start.
BitVector reach(ArrayRef<SmallVector<unsigned, 2>> Edges, unsigned Start) {
  BitVector Reached(Edges.size());
  for (SmallVector Work{Start}; !Work.empty();)
    for (unsigned Next : Edges[Work.pop_back_val()])
      if (!Reached.test(Next)) {
        Reached.set(Next);
        Work.push_back(Next);
      }
  return Reached;
}

} // namespace

Filter::Filter(Module &M, const Target &T, FilterOptions Options)
    : T(T), Options(Options), Pointers(T), Declarations(M),
      UnwrittenEscapes(isRelocatable(M)) {
  auto AddArray = [&](const Value &Array, bool IsFilled) {
    Node ItsContents = node(&Array, Contents);
    if (!IsFilled)
      addEdge(Unwritten, ItsContents);
    if (Pointers.escapes(Array)) {
      addEdge(Source, ItsContents);
      addEdge(ItsContents, Sink);
      UnwrittenEscapes |= !IsFilled;
    }
  };
  for (const GlobalVariable &G : M.globals())
    if (T.isShared(G))
      AddArray(G, false);
  for (Function &F : make_filter_range(M, isTrackable)) {
    DominatorTree Dominators(F);
    for (const Instruction &I : F.getEntryBlock())
      if (const auto *Array = dyn_cast<AllocaInst>(&I))
        AddArray(*Array, isFilledBeforeUse(*Array, Dominators));
    addFunction(F);
    if (Options.tellsCauses())
      LocalArrays.add(F);
  }
  Taintable = reach(Successors, Source);
  MayBeStale = reach(Successors, Unwritten);
  Relevant = reach(Predecessors, Sink);
}

bool Filter::keeps(const Value *V, Role As) const {
  if (!Options.Control && (As == Control || As == Region))
    return false;
  return (!Options.Forward || canBeTainted(V, As) || canBeStale(V, As)) &&
         (!Options.Backward || isIn(Relevant, V, As));
}

bool Filter::mayBeReadUnwritten(const Value &Array) const {
  auto Found = Nodes.find({&Array, Contents});
  return Found != Nodes.end() &&
         is_contained(Predecessors[Found->second], Unwritten);
}

void Filter::print(raw_ostream &OS, const Module &M) const {
  ModuleSlotTracker Names(&M);
  auto PrintIfKept = [&](const Value &V, Role As, StringRef What) {
    if (!keeps(&V, As))
      return;
    OS << "  " << What << ' ';
    V.printAsOperand(OS, false, Names);
    OS << '\n';
  };
  OS << "shared variables:\n";
  for (const GlobalVariable &G : M.globals())
    if (T.isShared(G))
      PrintIfKept(G, Contents, "contents of");
  for (const Function &F : make_filter_range(M, isTrackable)) {
    Names.incorporateFunction(F);
    OS << "function " << F.getName() << ":\n";
    for (const Argument &Arg : F.args())
      PrintIfKept(Arg, Result, "value");
    for (const Instruction &I : instructions(F)) {
      if (isa<AllocaInst>(I))
        PrintIfKept(I, Contents, "contents of");
      if (!I.getType()->isVoidTy())
        PrintIfKept(I, Result, "value");
    }
  }
}

bool Filter::isIn(const BitVector &Set, const Value *V, Role As) const {
  auto Found = Nodes.find({V, As});
  return Found != Nodes.end() && Set.test(Found->second);
}

Filter::Node Filter::node(const Value *V, Role As) {
  auto [Entry, IsNew] = Nodes.try_emplace({V, As}, Successors.size());
  if (IsNew) {
    Successors.emplace_back();
    Predecessors.emplace_back();
  }
  return Entry->second;
}

void Filter::addEdge(Node From, Node To) {
  Successors[From].push_back(To);
  Predecessors[To].push_back(From);
}

void Filter::addValue(const Value *From, Node To) {
  if (isa<Instruction, Argument>(From))
    addEdge(node(From), To);
}

void Filter::addFunction(Function &F) {
  // Other files may pass this function anything, and do anything with its
  // result. So all that crosses its boundary is both a source and a sink.
  if (F.hasFnAttribute(LinkedAsAttribute)) {
    SmallVector<Node> Boundary{node(&F, Filter::Control), node(&F, Returned)};
    for (const Argument &Arg : F.args())
      Boundary.push_back(node(&Arg));
    for (Node Each : Boundary) {
      addEdge(Source, Each);
      addEdge(Each, Sink);
    }
  }
  const ControlRegions &Control = Regions.try_emplace(&F, F, &T).first->second;
  for (const BasicBlock &BB : F) {
    addEdge(node(&F, Filter::Control), node(&BB, Filter::Control));
    for (ControlRegions::Join Open : Control.openAt(BB))
      addEdge(node(Open, Region), node(&BB, Filter::Control));
    for (const Instruction &I : BB)
      addInstruction(I, Control);
  }
}

void Filter::addInstruction(const Instruction &I, const ControlRegions &Paths) {
  const BasicBlock *BB = I.getParent();
  auto AddOperands = [&](Node To) {
    for (const Value *Operand : dataOperands(I))
      addValue(Operand, To);
  };
  if (Options.ChecksDivisions)
    for (const Value *Operand : dividedOperands(I, T))
      addValue(Operand, Sink);
  Effect E = effectOf(I, T);
  switch (E.Kind) {
  case Effect::None:
  case Effect::Release:
  case Effect::Exit:
  case Effect::Abort:
    return;
  case Effect::Phi:
    if (Paths.isChosen(cast<PHINode>(I)))
      addEdge(node(BB, Region), node(&I));
    [[fallthrough]];
  case Effect::Compute:
  case Effect::Allocate:
  case Effect::Choose:
    return AddOperands(node(&I));
  case Effect::Shuffle:
  case Effect::Matrix:
  case Effect::Collective:
    // Lanes may meet here from different calls, and a lane that was not tracked
    // would send no taint. So every such instruction is always tracked.
    addEdge(Source, node(&I));
    addEdge(node(&I), Sink);
    addEdge(node(BB, Control), node(&I));
    return AddOperands(node(&I));
  case Effect::Load:
  case Effect::Store:
  case Effect::Atomic:
  case Effect::Fill:
  case Effect::Copy:
    return addAccess(I, E);
  case Effect::Image:
    addEdge(Source, node(&I));
    if (!E.Moved.empty())
      addEdge(node(BB, Control), Sink);
    if (!E.Moved.empty() || Options.ChecksAddresses)
      AddOperands(Sink);
    return AddOperands(node(&I));
  case Effect::Call:
    return addCall(cast<CallBase>(I));
  case Effect::Print:
  case Effect::PrintValues:
  case Effect::PrintString:
    addEdge(node(BB, Control), Sink);
    return AddOperands(Sink);
  case Effect::MarkSecret:
    addEdge(Source, node(&I));
    return AddOperands(node(&I));
  case Effect::TestTaint:
    return AddOperands(Sink);
  case Effect::Branch:
    if (Options.ChecksBranches)
      AddOperands(Sink);
    if (ControlRegions::Join End = Paths.joinOf(*BB); End && Options.Control)
      AddOperands(node(End, Region));
    return;
  case Effect::Return:
    if (I.getFunction()->hasFnAttribute(CleanResultAttribute))
      return;
    for (ControlRegions::Join Open : Paths.openAt(*BB))
      addEdge(node(Open, Region), node(I.getFunction(), Returned));
    return AddOperands(node(I.getFunction(), Returned));
  case Effect::Unknown:
    return addEdge(Source, node(&I));
  }
}

/// Returns the node for the contents of the memory that the address \p Operand
/// of \p I points into. Returns \p Otherwise if that may be global memory,
/// which has no node.
Filter::Node Filter::memory(const Instruction &I, unsigned Operand,
                            Node Otherwise) {
  Pointee From = Pointers.of(I.getOperand(Operand), *I.getFunction());
  return From.isArray() || From.Kind == Pointee::Clean
             ? node(From.Object, Contents)
             : Otherwise;
}

void Filter::addAccess(const Instruction &I, const Effect &E) {
  auto AddOperands = [&](Node To, bool WithPointer) {
    for (const Use &Operand : I.operands()) {
      bool IsCopied = E.Kind == Effect::Copy && Operand.getOperandNo() == 1;
      if (Operand.getOperandNo() == E.Pointer
              ? WithPointer
              : !IsCopied || Options.LoadAddress)
        addValue(Operand, To);
    }
  };
  if (Options.ChecksAddresses)
    for (const Value *Operand : addressOperands(I, E))
      addValue(Operand, Sink);
  bool ReadsSecret =
      E.reads() &&
      Declarations.mayBe(Declared::Secret,
                         I.getOperand(E.Kind == Effect::Copy ? 1 : E.Pointer));
  if (E.reads() && E.Kind != Effect::Copy) {
    if (ReadsSecret)
      addEdge(Source, node(&I));
    addEdge(memory(I, E.Pointer, Source), node(&I));
    AddOperands(node(&I), Options.LoadAddress);
  }
  if (!E.writes())
    return;
  SmallVector Targets{memory(I, E.Pointer, Sink)};
  if (Declarations.mayBe(Declared::Sink, I.getOperand(E.Pointer)))
    Targets.push_back(Sink);
  for (Node To : Targets) {
    AddOperands(To, Options.StoreAddress);
    addEdge(node(I.getParent(), Control), To);
    if (E.Kind == Effect::Copy)
      addEdge(memory(I, 1, Source), To);
    if (E.Kind == Effect::Copy && ReadsSecret)
      addEdge(Source, To);
  }
}

void Filter::addCall(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  for (auto [Actual, Formal] : zip(Call.args(), Callee->args()))
    addValue(Actual, node(&Formal));
  addEdge(node(Call.getParent(), Control), node(Callee, Control));
  addEdge(node(Callee, Returned), node(&Call));
}

} // namespace gputaint
