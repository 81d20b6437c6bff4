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

/// Where one argument lies in the buffer of a launch that packs its arguments.
struct ArgumentPlace {
  uint32_t Offset, Size;
};

/// One node of an integer expression over a kernel's arguments and dimensions.
/// For a given launch, the host evaluates a term to an interval: all the values
/// that it can have in any thread. A, B and C are the indices of earlier terms,
/// unless the operation says otherwise.
struct Term {
  enum OpTy : uint8_t {
    /// A value about which nothing is known.
    Any,
    /// The number in Value.
    Constant,
    /// The bytes at offset Value in argument A.
    Argument,
    /// For these four, Value is the axis.
    ThreadIndex,
    BlockIndex,
    BlockSize,
    GridSize,
    /// These compute what LLVM's operations of the same names do. For Add, Sub,
    /// Mul and Shl, a Value of 1 promises that there is no signed overflow.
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
    /// These convert A to a width of Bits. Resize extends the sign or
    /// truncates, and ZExt extends with zeros.
    Resize,
    ZExt,
    /// Either is the union of the intervals A and B, and Both their
    /// intersection.
    Either,
    Both,
    /// These narrow A to its values that are at most, or at least, B + Value.
    AtMost,
    AtLeast,
    AtMostUnsigned,
    AtLeastUnsigned,
    /// The values of A that can differ from B.
    Except,
    /// All the values from 0 up to A, which is taken as unsigned.
    UpTo,
    /// A loop's counter, which starts at A and grows by B. All its values but
    /// the first lie in C. A Value of 1 promises that there is no signed
    /// overflow.
    Counter,
  };

  OpTy Op;
  uint8_t Bits;
  uint16_t A, B, C;
  int64_t Value;
};

/// Stands in place of a term's index where an offset may have any value.
constexpr uint16_t Unbounded = 0xffff;

/// Describes the loads or stores of a kernel that go through one pointer.
struct Access {
  /// Where the pointer comes from.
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
    /// A store whose value cannot be secret, unless the kernel's arguments are.
    CleanStore,
  };

  BaseTy Base;
  UseTy Use;
  /// The index of the term that gives the offset from the base. The bytes from
  /// Low up to High, counted from that offset, are accessed.
  uint16_t Offset;
  uint32_t Index, Field;
  /// For a store, Site is the offset of its Site, and OriginKey is the first
  /// argument of originOf(). If HasArgumentInOrigin is set, the base pointer is
  /// the second.
  uint32_t Site, OriginKey, HasArgumentInOrigin;
  int64_t Low, High;
};

/// The start of one kernel's summary, which gives the lengths of its arrays.
struct KernelHeader {
  enum FlagTy : uint8_t {
    /// The kernel may call functions that are not listed, and use their
    /// secrets.
    CallsOthers = 1,
    /// The kernel has volatile or atomic loads, and so may get data from work
    /// that was submitted after it.
    Polls = 2,
    /// The kernel may read a shared or local array before writing it, and so
    /// may pick up the taint ModuleLink::Stale.
    ReadsUnwritten = 4,
  };

  /// The size of the text, which holds the kernel's symbol and then the names
  /// of its variables, each followed by a zero byte. A summary with no symbol
  /// lists the secrets that any function of the file declares.
  uint32_t TextBytes;
  uint32_t Arguments, Terms, Accesses;
  /// The lengths of two arrays that hold uint32_t offsets of Sites. The first
  /// lists the secrets that the kernel declares. The second has one site in
  /// each function that the kernel runs.
  uint32_t Secrets, Functions;
  uint32_t Flags;
};

} // namespace gputaint::abi

#endif
