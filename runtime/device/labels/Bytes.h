//===- Bytes.h - Moves labels to and from a shadow --------------*- C++ -*-===//
//
// With labels, a shadow has one byte for each byte, both on the map and on
// chip, and is aligned like its memory. So the labels of an access are loaded
// and stored just as its data is. Only a store that adds to what other threads
// may be adding, as an atomic operation does, needs more.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_DEVICE_LABELS_BYTES_H
#define GPUTAINT_RUNTIME_DEVICE_LABELS_BYTES_H

#include "runtime/device/Access.h"

namespace gputaint::device {

template <uint32_t Size> struct Unit;
template <> struct Unit<1> {
  using Type = uint8_t;
};
template <> struct Unit<2> {
  using Type = uint16_t;
};
template <> struct Unit<4> {
  using Type = uint32_t;
};
template <> struct Unit<8> {
  using Type = uint32_t __attribute__((vector_size(8)));
};
template <> struct Unit<16> {
  using Type = Taints;
};

/// The type in which \p Size labels are loaded or stored at once.
template <uint32_t Size> using UnitOf = typename Unit<Size>::Type;

/// Calls \p Use with \p Size, a power of two, as its template argument. The
/// size is a constant once this is inlined, so only one of the cases remains.
template <typename Fn> GPUTAINT_INLINE auto withUnit(uint32_t Size, Fn Use) {
  if (Size >= 16)
    return Use.template operator()<16>();
  if (Size == 8)
    return Use.template operator()<8>();
  if (Size == 4)
    return Use.template operator()<4>();
  if (Size == 2)
    return Use.template operator()<2>();
  return Use.template operator()<1>();
}

GPUTAINT_INLINE uint32_t smaller(uint32_t A, uint32_t B) {
  return __builtin_elementwise_min(A, B);
}

/// Returns the widest unit in which the labels of \p A can be read. The last
/// unit may reach past the access, but being aligned, it stays in the shadow.
GPUTAINT_INLINE uint32_t unitForLoading(const Access &A) {
  uint32_t RoundedUp = A.Size == 1 ? 1 : 2U << (31 - __builtin_clz(A.Size - 1));
  return smaller(smaller(A.Align, RoundedUp),
                 A.has(AccessFlags::Uncached) ? 4 : abi::MaxAccessBytes);
}

/// Returns the widest aligned unit that divides \p A exactly, so that a store
/// touches no other bytes.
GPUTAINT_INLINE uint32_t unitForStoring(const Access &A) {
  return smaller(A.Align, A.Size & -A.Size);
}

/// Reads \p Size labels at once. With \p IsUncached, which works for at most
/// four, the read sees what other threads have stored.
template <uint32_t Size>
GPUTAINT_INLINE UnitOf<Size> readUnit(const uint8_t *At, bool IsUncached) {
  const auto *Whole = reinterpret_cast<const UnitOf<Size> *>(At);
  if constexpr (Size <= sizeof(uint32_t))
    if (IsUncached)
      return loadRelaxed(Whole);
  return *Whole;
}

/// Returns the labels of \p A, which lie side by side from \p First on.
GPUTAINT_INLINE Taints readLabels(const uint8_t *First, const Access &A) {
  Taints All =
      withUnit(unitForLoading(A), [&]<uint32_t Size>() GPUTAINT_LAMBDA {
        Taints Read{};
#pragma unroll
        for (uint32_t At = 0; At < abi::MaxAccessBytes; At += Size) {
          if (At >= A.Size)
            continue;
          UnitOf<Size> Part =
              readUnit<Size>(First + At, A.has(AccessFlags::Uncached));
          if constexpr (Size <= sizeof(uint32_t))
            Read[At / 4] |= uint32_t(Part) << At % 4 * 8;
          else
#pragma unroll
            for (uint32_t Word = 0; Word < Size / 4; ++Word)
              Read[(At / 4) + Word] = Part[Word];
        }
        return Read;
      });
  return A.Size % unitForLoading(A) == 0 ? All : firstOf(All, A.Size);
}

/// Replaces the labels of \p A with plain stores.
GPUTAINT_INLINE void writeLabels(uint8_t *First, const Access &A, Taints Set) {
  withUnit(unitForStoring(A), [&]<uint32_t Size>() GPUTAINT_LAMBDA {
#pragma unroll
    for (uint32_t At = 0; At < abi::MaxAccessBytes; At += Size) {
      if (At >= A.Size)
        continue;
      UnitOf<Size> Part{};
      if constexpr (Size <= sizeof(uint32_t))
        Part = Set[At / 4] >> At % 4 * 8;
      else
#pragma unroll
        for (uint32_t Word = 0; Word < Size / 4; ++Word)
          Part[Word] = Set[(At / 4) + Word];
      *reinterpret_cast<UnitOf<Size> *>(First + At) = Part;
    }
  });
}

/// Returns whether a store replaces the labels of all its bytes while no other
/// thread may be adding to them. Plain stores to the shadow are then enough.
GPUTAINT_INLINE bool overwrites(const Access &A, uint32_t Covered) {
  return Covered == abi::lowBits(A.Size) && !A.has(AccessFlags::Uncached);
}

/// Steps through a store in parts of at most four bytes, so that the labels of
/// each part lie in one word of the shadow. Stores that cannot be plain use
/// this, because an atomic operation works on one word.
class Part {
public:
  GPUTAINT_INLINE Part(const Access &Whole, Taints Set, uint32_t Covered)
      : Bytes{Whole.Address, smaller(unitForStoring(Whole), sizeof(uint32_t)),
              smaller(unitForStoring(Whole), sizeof(uint32_t)), Whole.Flags},
        Total(Whole.Size), RestOfSet(Set), RestOfCovered(Covered) {}

  /// Moves to the next part, and returns false if there is none.
  GPUTAINT_INLINE bool advance() {
    if (Bytes.Size == Total)
      return false;
    Bytes.Address += Bytes.Size;
    Done += Bytes.Size;
    RestOfSet = movedDown(RestOfSet, Bytes.Size);
    RestOfCovered >>= Bytes.Size;
    return Done < Total;
  }

  GPUTAINT_INLINE uint32_t set() const {
    return RestOfSet[0] & abi::lowBits(8 * Bytes.Size);
  }
  GPUTAINT_INLINE uint32_t covered() const {
    return RestOfCovered & abi::lowBits(Bytes.Size);
  }

  /// Updates the labels of this part, which are at \p At and were \p Old. The
  /// bytes in the mask \p Covered get exactly the labels \p Set, and the others
  /// gain them. Returns whether any byte has gained a label.
  GPUTAINT_INLINE bool change(uint8_t *At, uint32_t Old, uint32_t Set,
                              uint32_t Covered) const {
    uint32_t Added = Bytes.has(AccessFlags::OnlyCleans) ? 0 : Set & ~Old,
             Removed = Old & ~Set & ~allBytesBut(Covered);
    if (Bytes.has(AccessFlags::IsPrivate) || overwrites(Bytes, Covered)) {
      if (Added | Removed)
        writeLabels(At, Bytes, Taints{(Old | Added) & ~Removed});
      return Added != 0;
    }
    // Other threads may be adding their own labels to these very bytes.
    uint32_t Byte = Bytes.Size == 4 ? 0 : uint32_t(addressOf(At)) % 4;
    auto *Word = reinterpret_cast<uint32_t *>(At - Byte);
    if (Added)
      __atomic_fetch_or(Word, Added << 8 * Byte, __ATOMIC_RELAXED);
    if (Removed)
      __atomic_fetch_and(Word, ~(Removed << 8 * Byte), __ATOMIC_RELAXED);
    return Added != 0;
  }

  Access Bytes;
  /// How many bytes of the access lie before this part.
  uint32_t Done = 0;

private:
  uint32_t Total;
  Taints RestOfSet;
  uint32_t RestOfCovered;
};

} // namespace gputaint::device

#endif
