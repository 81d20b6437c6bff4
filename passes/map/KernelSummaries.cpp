//===- KernelSummaries.cpp - What each kernel may read and write ----------===//
//
// Each function is summarised once, after those that it calls. A callee's
// accesses through its parameters become the caller's, through what it passes.
// Only a kernel's own accesses get bounds.
//
//===----------------------------------------------------------------------===//

#include "passes/map/KernelSummaries.h"

#include "passes/analysis/Effects.h"
#include "passes/filter/Filter.h"
#include "passes/map/Bounds.h"
#include "passes/map/ModuleTables.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace gputaint {
namespace {

/// These limits keep a summary small, and the work for each call constant. Past
/// them a summary becomes less precise: its accesses lose their bounds, and
/// then their source lines.
constexpr size_t MaxAccesses = 96, MaxSitesPerBase = 8, MaxBases = 64,
                 MaxFunctions = 128;

/// The variable or argument that a pointer is derived from. If all the members
/// are null or 0, the pointer may lead anywhere.
struct Base {
  const GlobalVariable *Variable = nullptr;
  /// Parameter is one more than the number of the argument, or 0 if there is
  /// none. Field is the pointer's offset within that argument.
  unsigned Parameter = 0, Field = 0;

  bool operator==(const Base &) const = default;
};

struct Access {
  Base From;
  abi::Access::UseTy Use = abi::Access::Read;
  uint32_t Site = 0, OriginKey = 0;
  bool HasArgumentInOrigin = false;
  Bounds::TermId Offset = abi::Unbounded;
  int64_t Low = 0, High = 0;
};

struct Summary {
  void add(Access New);
  /// Returns a measure that grows whenever something is added, by which the
  /// rounds for recursive functions notice a change.
  size_t size() const {
    return Accesses.size() + Secrets.size() + Functions.size() + Flags;
  }

  SmallVector<Access, 0> Accesses;
  SetVector<uint32_t> Secrets, Functions;
  uint32_t Flags = 0;
};

void Summary::add(Access New) {
  // Clean stores are rarely needed, so they must not crowd the others out.
  size_t Count = count_if(Accesses, [&](const Access &Old) {
    return Old.Use != abi::Access::CleanStore || New.Use == Old.Use;
  });
  if (Count >= MaxAccesses)
    New.Offset = abi::Unbounded;
  if (Count >= MaxAccesses + (MaxBases * MaxSitesPerBase))
    New.From = {};
  size_t Alike = 0;
  for (Access &Old : Accesses) {
    if (Old.From != New.From || Old.Use != New.Use || Old.Offset != New.Offset)
      continue;
    bool IsCrowded = ++Alike == MaxSitesPerBase;
    bool Touches = New.Offset == abi::Unbounded ||
                   (New.Low <= Old.High && Old.Low <= New.High);
    if (IsCrowded || (Touches && Old.Site == New.Site)) {
      Old.Low = std::min(Old.Low, New.Low);
      Old.High = std::max(Old.High, New.High);
      return;
    }
  }
  Accesses.push_back(New);
}

/// Whether a `printf` format has the conversion `%s`.
bool printsString(StringRef Format) {
  while (!(Format = Format.split('%').second).empty()) {
    Format = Format.ltrim("-+ #0123456789.*hlL");
    if (Format.starts_with('s'))
      return true;
    Format = Format.substr(1);
  }
  return false;
}

class Summarizer {
public:
  Summarizer(const Target &T, Filter &ValueFilter, ModuleTables &Tables)
      : T(T), ValueFilter(ValueFilter), Tables(Tables) {}

  std::string run(Module &M);

private:
  void visitCalleesFirst(Function &F);
  Summary summarize(Function &F, Bounds *Limits);
  void addInstruction(const Instruction &I, Summary &S, Bounds *Limits);
  void addAccess(const Instruction &I, const Effect &E, Summary &S,
                 Bounds *Limits);
  void addCall(const CallBase &Call, Summary &S);
  void addThrough(const Value &Pointer, Access Each, Summary &S);
  void bound(Access &A, const Value &Pointer, const Instruction &I,
             const Effect &E, Bounds &Limits);
  ArrayRef<Base> basesOf(const Value &Pointer);
  bool mayReadUnwritten(const Instruction &I, unsigned Operand) const;
  bool mayStoreSecret(const Instruction &I, const Effect &E) const;
  Access storeAt(const Instruction &I);

  const Target &T;
  Filter &ValueFilter;
  ModuleTables &Tables;
  DenseMap<const Value *, SmallVector<Base, 1>> Bases;
  DenseMap<const Function *, Summary> Summaries;
  SmallVector<Function *> CalleesFirst;
  SmallPtrSet<const Function *, 16> Open;
  bool HasRecursion = false;
};

/// Returns what \p Pointer may be derived from. The list is empty if it cannot
/// reach global memory that may hold a secret.
ArrayRef<Base> Summarizer::basesOf(const Value &Pointer) {
  const Value *Start = getUnderlyingObject(&Pointer, 0);
  auto [Entry, IsNew] = Bases.try_emplace(Start);
  SmallVector<Base, 1> &Found = Entry->second;
  if (!IsNew)
    return Found;
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Start, Objects, nullptr, 0);
  for (const Value *Object : Objects) {
    const auto *Variable = dyn_cast<GlobalVariable>(Object);
    const auto *Arg = dyn_cast<Argument>(Object);
    if (isa<AllocaInst, UndefValue, ConstantPointerNull>(Object) ||
        Object->getType()->getPointerAddressSpace() == T.sharedSpace() ||
        T.isLaunchData(*Object) || (Variable && !canHoldSecret(*Variable)) ||
        (Arg && (Arg->hasByValAttr() ||
                 (Arg->hasByRefAttr() && isKernel(*Arg->getParent())))))
      continue;
    if (const auto *Cast = dyn_cast<IntToPtrInst>(Object);
        Cast && Cast->getSrcTy()->isIntegerTy(64))
      Object = Cast->getOperand(0);
    // Clang makes a HIP kernel's pointer generic by way of an integer.
    if (const auto *Address = dyn_cast<PtrToIntInst>(Object);
        Address && Address->getPointerAddressSpace() == T.globalSpace())
      Arg = dyn_cast<Argument>(Address->getPointerOperand());
    if (std::optional Field = argumentFieldOf(*Object))
      Found.push_back({nullptr, Field->Index + 1, Field->Offset});
    else
      Found.push_back({Variable, Arg ? Arg->getArgNo() + 1 : 0});
  }
  if (Found.size() > MaxBases)
    Found = {Base()};
  return Found;
}

void Summarizer::addThrough(const Value &Pointer, Access Each, Summary &S) {
  if (!Pointer.getType()->isPointerTy())
    return S.add(Each);
  for (Base From : basesOf(Pointer)) {
    Each.From = From;
    if (From == Base())
      Each.Offset = abi::Unbounded;
    S.add(Each);
  }
}

/// Sets the bounds of \p A, if \p Pointer is the sum of one base and some
/// offsets.
void Summarizer::bound(Access &A, const Value &Pointer, const Instruction &I,
                       const Effect &E, Bounds &Limits) {
  if (basesOf(Pointer).size() != 1 || basesOf(Pointer).front() == Base())
    return;
  constexpr unsigned MaxSteps = 32;
  const DataLayout &DL = I.getDataLayout();
  Bounds::TermId Offset = Limits.constant(0);
  APInt Fixed(64, 0);
  const Value *Rest = Pointer.stripPointerCasts();
  for (unsigned Steps = 0; const auto *Step = dyn_cast<GEPOperator>(Rest);
       Rest = Step->getPointerOperand()->stripPointerCasts()) {
    SmallMapVector<Value *, APInt, 4> Scaled;
    if (++Steps > MaxSteps ||
        DL.getIndexTypeSizeInBits(Step->getType()) != 64 ||
        !Step->collectOffset(DL, 64, Scaled, Fixed))
      return;
    for (const auto &[Index, Scale] : Scaled)
      Offset = Limits.addScaled(Offset, Limits.valuesAt(*Index, *I.getParent()),
                                Scale.getSExtValue(), Step->isInBounds());
  }
  if (!Fixed.isSignedIntN(48) ||
      !isa<Argument, GlobalVariable, LoadInst, ExtractValueInst, IntToPtrInst>(
          Rest))
    return;

  uint64_t Size = 0;
  if (const auto *Bulk = dyn_cast<MemIntrinsic>(&I)) {
    // A copy or fill touches every byte from the offset up to its length, so
    // the length becomes part of the term.
    Bounds::TermId Length = Limits.valuesAt(*Bulk->getLength(), *I.getParent());
    Offset = Limits.addScaled(Offset, Limits.upTo(Length), 1, false);
  } else if (isa<LoadInst>(I)) {
    Size = DL.getTypeStoreSize(I.getType());
  } else if (isa<StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(I)) {
    Size = DL.getTypeStoreSize(I.getOperand(E.Data)->getType());
  } else {
    return;
  }
  A.Offset = Offset;
  A.Low = Fixed.getSExtValue();
  A.High = A.Low + int64_t(Size);
}

bool Summarizer::mayStoreSecret(const Instruction &I, const Effect &E) const {
  if (I.getFunction()->hasFnAttribute(CleanStoresAttribute))
    return false;
  auto MayBeSecret = [&](const Value *V, Filter::Role As) {
    return ValueFilter.canBeTainted(V, As) || ValueFilter.canBeStale(V, As);
  };
  return E.Kind == Effect::Copy ||
         MayBeSecret(I.getParent(), Filter::Control) ||
         any_of(I.operands(), [&](const Value *Operand) {
           return MayBeSecret(Operand, Filter::Result);
         });
}

bool Summarizer::mayReadUnwritten(const Instruction &I,
                                  unsigned Operand) const {
  Pointee From =
      ValueFilter.pointees().of(I.getOperand(Operand), *I.getFunction());
  return From.isArray()
             ? ValueFilter.mayBeReadUnwritten(*From.Object)
             : From.Kind == Pointee::Any && ValueFilter.letsUnwrittenEscape();
}

Access Summarizer::storeAt(const Instruction &I) {
  return {{}, abi::Access::Store, Tables.siteOffset(I), Tables.originKey(I)};
}

void Summarizer::addAccess(const Instruction &I, const Effect &E, Summary &S,
                           Bounds *Limits) {
  // Adds the access through \p Operand, and returns whether it may be to global
  // memory.
  auto Add = [&](unsigned Operand, function_ref<Access()> Describe) {
    const Value &Pointer = *I.getOperand(Operand);
    if (E.Buffer || !Pointer.getType()->isPointerTy())
      return S.add(Describe()), true;
    if (basesOf(Pointer).empty())
      return false;
    Access New = Describe();
    if (Limits)
      bound(New, Pointer, I, E, *Limits);
    addThrough(Pointer, New, S);
    return true;
  };
  if (E.reads() && !E.Buffer &&
      (E.Kind == Effect::Copy || ValueFilter.keeps(&I)) &&
      mayReadUnwritten(I, E.Kind == Effect::Copy ? 1 : E.Pointer))
    S.Flags |= abi::KernelHeader::ReadsUnwritten;
  // A read counts only if its result is tracked. An atomic operation whose
  // result is not leaves its cell's secrets where they were.
  if (E.reads() && (E.Kind == Effect::Copy || ValueFilter.keeps(&I)) &&
      Add(E.Kind == Effect::Copy ? 1 : E.Pointer, [] { return Access(); }) &&
      (I.isVolatile() || I.isAtomic() || E.Kind == Effect::Atomic))
    S.Flags |= abi::KernelHeader::Polls;
  if (E.writes() && mayStoreSecret(I, E))
    Add(E.Pointer, [&] {
      Pointee Into =
          ValueFilter.pointees().of(I.getOperand(E.Pointer), *I.getFunction());
      Access Store = storeAt(I);
      Store.HasArgumentInOrigin =
          Into.Kind == Pointee::Global && isa<Argument>(Into.Object);
      return Store;
    });
  else if (E.writes())
    Add(E.Pointer, [] { return Access{{}, abi::Access::CleanStore}; });
}

void Summarizer::addCall(const CallBase &Call, Summary &S) {
  auto Found = Summaries.find(Call.getCalledFunction());
  if (Found == Summaries.end())
    return;
  const Summary &Callee = Found->second;
  for (const Access &Each : Callee.Accesses)
    if (Each.From.Parameter)
      addThrough(*Call.getArgOperand(Each.From.Parameter - 1), Each, S);
    else
      S.add(Each);
  for (const Use &Actual : Call.args())
    if (Call.isByValArgument(Actual.getOperandNo()))
      addThrough(*Actual, {}, S);
  S.Secrets.insert_range(Callee.Secrets);
  S.Flags |= Callee.Flags;
  if (S.Functions.size() < MaxFunctions)
    S.Functions.insert_range(Callee.Functions);
  else
    S.Flags |= abi::KernelHeader::CallsOthers;
}

void Summarizer::addInstruction(const Instruction &I, Summary &S,
                                Bounds *Limits) {
  Effect E = effectOf(I, T);
  if (E.Kind == Effect::MarkSecret || declaredAs(I) == Declared::Secret)
    S.Secrets.insert(Tables.declarationOffset(I));
  if (E.accessesMemory())
    return addAccess(I, E, S, Limits);
  switch (E.Kind) {
  case Effect::Call:
    return addCall(cast<CallBase>(I), S);
  case Effect::Image:
    return S.add(E.Moved.empty() ? Access() : storeAt(I));
  case Effect::Release:
    return S.add({});
  case Effect::Print:
    // The string for a `%s` is read from memory, which may be anywhere.
    if (StringRef Format;
        !getConstantStringInfo(I.getOperand(0), Format) || printsString(Format))
      S.add({});
    return;
  case Effect::PrintString:
  case Effect::Unknown:
    for (const Value *Operand : dataOperands(I))
      if (Operand->getType()->isPointerTy())
        addThrough(*Operand, {}, S);
    // The linker may put another file's tracked code in place of this call.
    if (I.getFunction()->hasFnAttribute(LinkedAsAttribute)) {
      S.Flags |= abi::KernelHeader::CallsOthers | abi::KernelHeader::Polls;
      S.add({});
      S.add({{}, abi::Access::Store});
    }
    return;
  default:
    return;
  }
}

Summary Summarizer::summarize(Function &F, Bounds *Limits) {
  Summary S;
  // The summary lists one site of this function, by which the host recognises
  // its findings. A site with no line names its function differently, so there
  // is one of each kind.
  bool HasSite[2] = {};
  for (const Instruction &I : instructions(F)) {
    if (I.mayReadOrWriteMemory() || I.isTerminator() || isa<CallBase>(I))
      if (!std::exchange(HasSite[bool(I.getDebugLoc())], true))
        S.Functions.insert(Tables.siteOffset(I));
    addInstruction(I, S, Limits);
  }
  return S;
}

void Summarizer::visitCalleesFirst(Function &F) {
  HasRecursion |= Open.contains(&F);
  if (!isTrackable(F) || isKernel(F) || !Summaries.try_emplace(&F).second)
    return;
  Open.insert(&F);
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->getCalledFunction())
      visitCalleesFirst(*Call->getCalledFunction());
  Open.erase(&F);
  CalleesFirst.push_back(&F);
}

template <typename Range> void appendRecords(std::string &Bytes, Range &&All) {
  for (const auto &Each : All)
    Bytes.append(reinterpret_cast<const char *>(&Each), sizeof Each);
}

SmallVector<abi::ArgumentPlace> layOutArguments(const Function &Kernel) {
  const DataLayout &DL = Kernel.getDataLayout();
  SmallVector<abi::ArgumentPlace> Places;
  uint64_t End = 0;
  for (const Argument &Arg : Kernel.args()) {
    Type *InMemory = Arg.getPointeeInMemoryValueType(),
         *Ty = InMemory ? InMemory : Arg.getType();
    Align Natural = DL.getABITypeAlign(Ty);
    uint64_t Offset = alignTo(
        End, InMemory ? Arg.getParamAlign().value_or(Natural) : Natural);
    End = Offset + DL.getTypeAllocSize(Ty);
    Places.push_back({uint32_t(Offset), uint32_t(End - Offset)});
  }
  return Places;
}

void appendKernel(std::string &Bytes, StringRef Symbol, const Summary &S,
                  ArrayRef<abi::ArgumentPlace> Arguments,
                  ArrayRef<abi::Term> Terms) {
  std::string Text = Symbol.str() + '\0';
  DenseMap<const GlobalVariable *, uint32_t> Names;
  SmallVector<abi::Access, 0> Accesses;
  for (const Access &A : S.Accesses) {
    abi::Access New{abi::Access::Anywhere,
                    A.Use,
                    A.Offset,
                    0,
                    A.From.Field,
                    A.Site,
                    A.OriginKey,
                    A.HasArgumentInOrigin,
                    A.Low,
                    A.High};
    if (A.From.Parameter) {
      New.Base = abi::Access::Argument;
      New.Index = A.From.Parameter - 1;
    } else if (A.From.Variable) {
      auto [Name, IsNew] = Names.try_emplace(A.From.Variable, Text.size());
      if (IsNew)
        Text += A.From.Variable->getName().str() + '\0';
      New.Base = abi::Access::Variable;
      New.Index = Name->second;
    }
    Accesses.push_back(New);
  }
  appendRecords(Bytes, std::array{abi::KernelHeader{
                           uint32_t(Text.size()), uint32_t(Arguments.size()),
                           uint32_t(Terms.size()), uint32_t(Accesses.size()),
                           uint32_t(S.Secrets.size()),
                           uint32_t(S.Functions.size()), S.Flags}});
  Bytes += Text;
  appendRecords(Bytes, Arguments);
  appendRecords(Bytes, Terms);
  appendRecords(Bytes, Accesses);
  appendRecords(Bytes, S.Secrets);
  appendRecords(Bytes, S.Functions);
}

std::string Summarizer::run(Module &M) {
  for (Function &F : M)
    visitCalleesFirst(F);
  // Recursive functions are summarised again until a round adds nothing. If
  // that takes too many rounds, all the functions are assumed to do anything.
  constexpr unsigned MaxRounds = 6;
  bool Grows = true;
  for (unsigned Round = 0; Grows && Round < MaxRounds; ++Round) {
    Grows = false;
    for (Function *F : CalleesFirst) {
      Summary New = summarize(*F, nullptr);
      Grows |= HasRecursion && New.size() != Summaries[F].size();
      Summaries[F] = std::move(New);
    }
  }
  Summary OfFile;
  for (Function *F : CalleesFirst) {
    Summary &S = Summaries[F];
    OfFile.Secrets.insert_range(S.Secrets);
    if (Grows) {
      S.Flags |= abi::KernelHeader::CallsOthers | abi::KernelHeader::Polls;
      S.add({});
      S.add({{}, abi::Access::Store});
    }
  }

  std::string Bytes;
  if (!OfFile.Secrets.empty())
    appendKernel(Bytes, "", OfFile, {}, {});
  for (Function &F : M)
    if (isKernel(F) && isTrackable(F)) {
      Bounds Limits(F);
      Summary S = summarize(F, &Limits);
      appendKernel(Bytes, F.getName(), S, layOutArguments(F), Limits.terms());
    }
  return Bytes;
}

} // namespace

std::string summarizeKernels(Module &M, const Target &T, Filter &ValueFilter,
                             ModuleTables &Tables) {
  return Summarizer(T, ValueFilter, Tables).run(M);
}

} // namespace gputaint
