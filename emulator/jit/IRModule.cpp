//===- IRModule.cpp - Loads a module and its variables --------------------===//

#include "emulator/jit/IRModule.h"

#include "emulator/ir/Emitter.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace gputaint::emu {

namespace {

bool needsStorage(const GlobalVariable &G) {
  return G.getAddressSpace() != SharedSpace && G.hasInitializer() &&
         !G.getName().starts_with("llvm.");
}

uint64_t sizeOf(const GlobalVariable &G) {
  return G.getDataLayout().getTypeAllocSize(G.getValueType());
}

} // namespace

StringRef findBitcode(const char *Data, uint64_t Size) {
  using support::endian::read32le;
  using support::endian::read64le;
  constexpr StringLiteral Bundle = "__CLANG_OFFLOAD_BUNDLE__";
  auto Part = [&](uint64_t Offset, uint64_t Length) {
    return Data && Offset <= Size && Length <= Size - Offset
               ? StringRef(Data + Offset, Length)
               : StringRef();
  };
  if (StringRef Header = Part(0, 16);
      !Header.empty() &&
      isBitcodeWrapper(Header.bytes_begin(), Header.bytes_end()))
    return Part(read32le(Data + 8), read32le(Data + 12));
  uint64_t Entry = Bundle.size() + 8;
  if (Part(0, Entry).empty() ||
      std::strncmp(Data, Bundle.data(), Bundle.size()) != 0)
    return {};
  // Each entry of a bundle is an offset, a size, and a name with its length.
  // LLVM's OffloadBundleFatBin reads these only from a buffer of known size,
  // and the program may have given us nothing but a pointer.
  StringRef Found;
  for (uint64_t Left = read64le(Data + Bundle.size()); Left != 0; --Left) {
    if (Part(Entry, 24).empty())
      return {};
    if (uint64_t Length = read64le(Data + Entry + 8))
      Found = Part(read64le(Data + Entry), Length);
    Entry = SaturatingAdd<uint64_t>(Entry + 24, read64le(Data + Entry + 16));
  }
  if (Found.size() < 16 || !isBitcode(Found.bytes_begin(), Found.bytes_end()))
    return {};
  return isBitcodeWrapper(Found.bytes_begin(), Found.bytes_end())
             ? findBitcode(Found.data(), Found.size())
             : Found;
}

IRModule::IRModule() : Context(std::make_unique<LLVMContext>()) {}
IRModule::~IRModule() = default;

Expected<std::unique_ptr<IRModule>> IRModule::load(const void *Data,
                                                   Allocator Allocate) {
  StringRef Bitcode = findBitcode(static_cast<const char *>(Data));
  if (Bitcode.empty())
    return createStringError(
        "the device code was built for a GPU; compile it with --emulate");

  std::unique_ptr<IRModule> Result(new IRModule);
  if (Error Failure =
          parseBitcodeFile({Bitcode, "device code"}, *Result->Context)
              .moveInto(Result->Source))
    return Failure;
  if (Result->Source->getTargetTriple().isNVPTX() &&
      Result->Source->getDataLayout().getPointerSize(SharedSpace) != 8)
    return createStringError("-fcuda-short-ptr is not supported");
  StripDebugInfo(*Result->Source);
  for (const Function &F : *Result->Source)
    if (F.hasAddressTaken(nullptr, false, true, true)) {
      Result->Indirect.push_back(&F);
      Result->Addresses[&F] = Result->Indirect.size() * FunctionSpacing;
    }
  if (Error Failure = Result->placeVariables(Allocate))
    return Failure;
  return Result;
}

Error IRModule::placeVariables(Allocator Allocate) {
  auto Variables = make_filter_range(Source->globals(), needsStorage);
  uint64_t Size = 0;
  for (const GlobalVariable &G : Variables) {
    Addresses[&G] = alignTo(Size, G.getDataLayout().getPreferredAlign(&G));
    Size = Addresses[&G] + std::max<uint64_t>(sizeOf(G), 1);
  }
  if (Size == 0)
    return Error::success();
  Storage = Allocate(Size);
  if (!Storage)
    return createStringError("out of memory for device variables");
  auto Native = [](uint64_t At) {
    return untagged(reinterpret_cast<char *>(At));
  };
  std::memset(Native(Storage), 0, Size);
  for (const GlobalVariable &G : Variables)
    Addresses[&G] += Storage;
  for (const GlobalVariable &G : Variables)
    if (!writeConstant(*G.getInitializer(), Native(Addresses[&G])))
      return createStringError("unsupported initialiser of '" + G.getName() +
                               "'");
  return Error::success();
}

bool IRModule::writeConstant(const Constant &C, char *To) const {
  const DataLayout &DL = Source->getDataLayout();
  if (C.isNullValue() || isa<UndefValue>(C))
    return true;
  if (const auto *Array = dyn_cast<ConstantDataSequential>(&C)) {
    copy(Array->getRawDataValues(), To);
    return true;
  }
  if (isa<ConstantAggregate>(C)) {
    auto *Record = dyn_cast<StructType>(C.getType());
    return all_of(C.operands(), [&](const Use &Part) {
      uint64_t Index = Part.getOperandNo();
      uint64_t Offset =
          Record ? DL.getStructLayout(Record)->getElementOffset(Index)
                 : Index * DL.getTypeAllocSize(Part->getType());
      return writeConstant(*cast<Constant>(Part), To + Offset);
    });
  }
  APInt Bits;
  if (const auto *Integer = dyn_cast<ConstantInt>(&C))
    Bits = Integer->getValue();
  else if (const auto *Real = dyn_cast<ConstantFP>(&C))
    Bits = Real->getValueAPF().bitcastToAPInt();
  else if (std::optional<uint64_t> Address = evaluate(C))
    Bits = APInt(64, *Address);
  else
    return false;
  uint64_t Size = DL.getTypeStoreSize(C.getType());
  if (Size > divideCeil(Bits.getBitWidth(), 8))
    return false;
  StoreIntToMemory(Bits, reinterpret_cast<uint8_t *>(To), Size);
  return true;
}

std::optional<uint64_t> IRModule::evaluate(const Constant &C) const {
  if (const auto *Global = dyn_cast<GlobalValue>(&C)) {
    auto Found = Addresses.find(Global->getAliaseeObject());
    return Found == Addresses.end() ? std::nullopt
                                    : std::optional(Found->second);
  }
  if (const auto *Integer = dyn_cast<ConstantInt>(&C))
    return Integer->getLimitedValue();
  const auto *Expr = dyn_cast<ConstantExpr>(&C);
  if (!Expr)
    return C.isNullValue() ? std::optional<uint64_t>(0) : std::nullopt;
  std::optional<uint64_t> Base = evaluate(*Expr->getOperand(0));
  if (Base == 0 && C.getType()->isPointerTy() &&
      Source->getDataLayout().getTypeStoreSize(C.getType()) == 4)
    // This is AMDGPU's null pointer to shared or private memory.
    return UINT32_MAX;
  if (!Base || Expr->isCast())
    return Base;
  APInt Offset(64, 0);
  if (const auto *Element = dyn_cast<GEPOperator>(Expr);
      Element &&
      Element->accumulateConstantOffset(Source->getDataLayout(), Offset))
    return *Base + Offset.getZExtValue();
  return std::nullopt;
}

std::optional<Architecture> IRModule::architecture() const {
  for (const Function &F : *Source) {
    if (!F.hasKernelCallingConv())
      continue;
    StringRef Name = F.getFnAttribute("target-cpu").getValueAsString();
    bool Wide = Name.starts_with("gfx9") || F.getFnAttribute("target-features")
                                                .getValueAsString()
                                                .contains("+wavefrontsize64");
    return Architecture{Name.str(), Wide ? MaxWarpSize : NVIDIAWarpSize};
  }
  return std::nullopt;
}

bool IRModule::isForAMD() const { return Source->getTargetTriple().isAMDGCN(); }

std::optional<Variable> IRModule::variable(StringRef Name) const {
  const GlobalVariable *G = Source->getNamedGlobal(Name);
  if (!G || !needsStorage(*G))
    return std::nullopt;
  return Variable{Addresses.lookup(G), sizeOf(*G)};
}

} // namespace gputaint::emu
