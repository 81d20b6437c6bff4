//===- Summaries.h - What each kernel may read and write --------*- C++ -*-===//
//
// The device does not log what a launch touches. The pass says instead what
// each kernel may touch, as a function of its arguments and dimensions, and the
// host makes the routes of findings from that. A summary may say too much, but
// never too little of an access that stays in its allocation.
//
// ModuleFacts::Summaries is a series of kernels. Each is a KernelHeader and
// then the arrays that it counts, in the order of its fields, with no padding.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_ABI_SUMMARIES_H
#define GPUTAINT_COMMON_ABI_SUMMARIES_H

#include <stdint.h>

namespace gputaint::abi {

/// Where an argument lies if a launch packs them into one buffer.
struct ArgumentPlace {
  uint32_t Offset, Size;
};

/// One node of an integer expression. For a launch it stands for an interval:
/// all the values that it can have in any thread. A, B and C are the indices of
/// earlier terms, unless the operation says otherwise.
struct Term {
  enum OpTy : uint8_t {
    Any,
    /// The number in Value.
    Constant,
    /// The bytes at offset Value in argument A.
    Argument,
    /// These four have their axis in Value.
    ThreadIndex,
    BlockIndex,
    BlockSize,
    GridSize,
    /// As in LLVM. For the first four, a Value of 1 rules out signed overflow.
    Add,
    Sub,
    Mul,
    Shl,
    SDiv,
    UDiv,
    SRem,
    URem,
    AShr,
    LShr,
    And,
    Or,
    Xor,
    SMin,
    SMax,
    UMin,
    /// These convert A to Bits bits. Resize keeps the sign, or truncates.
    Resize,
    ZExt,
    /// The values of A or B, and those of both.
    Either,
    Both,
    /// The values of A that are at most B + Value, or at least that.
    AtMost,
    AtLeast,
    AtMostUnsigned,
    AtLeastUnsigned,
    /// The values of A that can differ from B.
    Except,
    /// From 0 up to A, which is unsigned.
    UpTo,
    /// A loop's variable, which starts at A and grows by B. Its later values
    /// are among those of C. Value is as for Add.
    Counter,
  };

  OpTy Op;
  uint8_t Bits;
  uint16_t A, B, C;
  int64_t Value;
};

/// Stands for no term, where an offset may be anything.
constexpr uint16_t Unbounded = 0xffff;

/// Loads or stores that go through one pointer.
struct Access {
  enum BaseTy : uint8_t {
    /// The pointer at offset Field in the argument numbered Index.
    Argument,
    /// The variable whose name starts at Index in the kernel's text.
    Variable,
    /// A pointer from memory, a texture, or code in another file.
    Anywhere,
  };

  enum UseTy : uint8_t {
    Read,
    Store,
    /// A store of what cannot be secret, unless the kernel's arguments are.
    CleanStore,
  };

  BaseTy Base;
  UseTy Use;
  /// The term for the offset from the base. The bytes from Low up to High,
  /// counted from there, are accessed.
  uint16_t Offset;
  uint32_t Index, Field;
  /// For a store, the offset of its Site, and what originOf() takes for it. The
  /// base is originOf()'s argument if HasArgumentInOrigin is set.
  uint32_t Site, OriginKey, HasArgumentInOrigin;
  int64_t Low, High;
};

struct KernelHeader {
  enum FlagTy : uint8_t {
    /// It may call functions that are not listed, and use their secrets.
    CallsOthers = 1,
    /// It has volatile or atomic loads, and so may get data from work that was
    /// submitted after it.
    Polls = 2,
    /// It may read a shared or local array before that is written, and so may
    /// get ModuleLink::Stale.
    ReadsUnwritten = 4,
  };

  /// The text is the kernel's symbol and then the names of its variables, each
  /// with a zero after it. An entry with no symbol lists the secrets that any
  /// function of the file declares.
  uint32_t TextBytes;
  uint32_t Arguments, Terms, Accesses;
  /// Two arrays of the uint32_t offsets of Sites. The first has the secrets
  /// that it declares. The second has a site in each function that it runs.
  uint32_t Secrets, Functions;
  uint32_t Flags;
};

} // namespace gputaint::abi

#endif
