//===- Layout.cpp - The bytes that a datatype selects ---------------------===//
//
// MPI tells how a derived type was made, so this file repeats each constructor
// on ranges of bytes.
//
//===----------------------------------------------------------------------===//

#include "runtime/mpi/Layout.h"

#include "common/Text.h"

#include <span>

namespace gputaint::mpi {

namespace {

/// Appends \p Count copies of \p Pattern that are \p Stride bytes apart, and
/// merges ranges that touch.
void repeat(Ranges &Out, const Ranges &Pattern, uint64_t Start, int64_t Count,
            int64_t Stride) {
  auto Append = [&](uint64_t Address, uint64_t Size) {
    if (!Out.empty() && Out.back().Address + Out.back().Size == Address)
      Out.back().Size += Size;
    else
      Out.push_back({Address, Size});
  };
  if (Count <= 0 || Pattern.empty())
    return;
  if (Pattern.size() == 1 && Pattern[0].Size == uint64_t(Stride)) {
    Append(Start + Pattern[0].Address, Count * Stride);
    return;
  }
  for (int64_t Copy = 0; Copy < Count; ++Copy)
    for (auto [Offset, Size] : Pattern)
      Append(Start + (Copy * Stride) + Offset, Size);
}

bool isPredefined(int Combiner) {
  return Combiner == MPI_COMBINER_NAMED || Combiner == MPI_COMBINER_F90_REAL ||
         Combiner == MPI_COMBINER_F90_COMPLEX ||
         Combiner == MPI_COMBINER_F90_INTEGER;
}

/// Says which constructor made a type, and how many arguments it had.
struct Construction {
  explicit Construction(MPI_Datatype Type) {
#if MPI_VERSION >= 4
    PMPI_Type_get_envelope_c(Type, &Integers, &Addresses, &LargeCounts, &Types,
                             &Combiner);
#else
    PMPI_Type_get_envelope(Type, &Integers, &Addresses, &Types, &Combiner);
#endif
  }

  std::conditional_t<(MPI_VERSION >= 4), MPI_Count, int> Integers = 0,
                                                         Addresses = 0,
                                                         LargeCounts = 0,
                                                         Types = 0;
  int Combiner = MPI_COMBINER_NAMED;
};

/// The arguments that a derived type's constructor was given.
struct Arguments {
  Arguments(MPI_Datatype Type, const Construction &Sizes) {
    std::vector<int> Integers(Sizes.Integers);
    std::vector<MPI_Aint> Addresses(Sizes.Addresses);
    std::vector<MPI_Count> Large(Sizes.LargeCounts);
    std::vector<MPI_Datatype> Handles(Sizes.Types);
#if MPI_VERSION >= 4
    PMPI_Type_get_contents_c(Type, Sizes.Integers, Sizes.Addresses,
                             Sizes.LargeCounts, Sizes.Types, Integers.data(),
                             Addresses.data(), Large.data(), Handles.data());
#else
    PMPI_Type_get_contents(Type, Sizes.Integers, Sizes.Addresses, Sizes.Types,
                           Integers.data(), Addresses.data(), Handles.data());
#endif
    // Only the constructors of arrays have integers before their large counts.
    size_t Leading = Sizes.Combiner == MPI_COMBINER_SUBARRAY ? 1
                     : Sizes.Combiner == MPI_COMBINER_DARRAY ? 3
                                                             : 0;
    Numbers.assign(Integers.begin(), Integers.end());
    Numbers.insert(Numbers.begin() + ptrdiff_t(Leading), Large.begin(),
                   Large.end());
    Numbers.insert(Numbers.end(), Addresses.begin(), Addresses.end());
    for (MPI_Datatype &Each : Handles) {
      Types.emplace_back(Each);
      if (!isPredefined(Construction(Each).Combiner))
        PMPI_Type_free(&Each);
    }
  }

  /// Takes the next number, in the order of the constructor's parameters.
  int64_t next() { return Numbers[Taken++]; }
  std::span<const int64_t> next(int64_t Count) {
    Taken += Count;
    return {Numbers.data() + Taken - Count, size_t(Count)};
  }

  std::vector<int64_t> Numbers;
  size_t Taken = 0;
  std::vector<Layout> Types;
};

/// One dimension of an array, and the indices that are selected from it.
struct Dimension {
  struct Run {
    int64_t First, Count;
  };
  int64_t Size;
  std::vector<Run> Selected;
};

Ranges selectFromArray(const Layout &Element, std::vector<Dimension> Shape,
                       int64_t Order) {
  if (Order == MPI_ORDER_C)
    std::ranges::reverse(Shape);
  Ranges Inner = Element.at(0, 1);
  int64_t Stride = Element.extent();
  for (const Dimension &Each : Shape) {
    Ranges Outer;
    for (auto [First, Count] : Each.Selected)
      repeat(Outer, Inner, First * Stride, Count, Stride);
    Inner = std::move(Outer);
    Stride *= Each.Size;
  }
  return Inner;
}

Ranges subarray(Arguments &Given) {
  int64_t Count = Given.next();
  auto Sizes = Given.next(Count), Lengths = Given.next(Count),
       Starts = Given.next(Count);
  std::vector<Dimension> Shape(Count);
  for (int64_t I = 0; I < Count; ++I)
    Shape[I] = {Sizes[I], {{Starts[I], Lengths[I]}}};
  return selectFromArray(Given.Types[0], Shape, Given.next());
}

/// Every distribution deals out blocks in turn; they differ in a block's size.
Ranges distributedArray(Arguments &Given) {
  int64_t Processes = Given.next(), Rank = Given.next(), Count = Given.next();
  auto Sizes = Given.next(Count), Kinds = Given.next(Count),
       Blocks = Given.next(Count), Grid = Given.next(Count);
  std::vector<Dimension> Shape(Count);
  for (int64_t I = 0; I < Count; ++I) {
    // The grid of processes is in row-major order, whatever the array's is.
    Processes /= Grid[I];
    int64_t Position = Rank / Processes % Grid[I], Block = Blocks[I];
    if (Kinds[I] == MPI_DISTRIBUTE_NONE || Block == MPI_DISTRIBUTE_DFLT_DARG)
      Block = Kinds[I] == MPI_DISTRIBUTE_CYCLIC
                  ? 1
                  : (Sizes[I] + Grid[I] - 1) / Grid[I];
    Shape[I].Size = Sizes[I];
    for (int64_t First = Position * Block; First < Sizes[I];
         First += Grid[I] * Block)
      Shape[I].Selected.push_back({First, std::min(Block, Sizes[I] - First)});
  }
  return selectFromArray(Given.Types[0], Shape, Given.next());
}

/// Follows a constructor that takes a list of displacements in \p Unit bytes.
Ranges indexed(Arguments &Given, int64_t Unit, bool HasOneLength) {
  int64_t Count = Given.next();
  auto Lengths = Given.next(HasOneLength ? 1 : Count),
       Displacements = Given.next(Count);
  Ranges All;
  for (int64_t I = 0; I < Count; ++I)
    repeat(All,
           Given.Types[Given.Types.size() == 1 ? 0 : I].at(
               0, Lengths[HasOneLength ? 0 : I]),
           Displacements[I] * Unit, 1, 0);
  return All;
}

Ranges strided(Arguments &Given, int64_t Unit) {
  int64_t Count = Given.next(), Length = Given.next(), Stride = Given.next();
  Ranges All;
  repeat(All, Given.Types[0].at(0, Length), 0, Count, Stride * Unit);
  return All;
}

Ranges derived(int Combiner, Arguments Given) {
  switch (Combiner) {
  case MPI_COMBINER_DUP:
  case MPI_COMBINER_RESIZED:
    return Given.Types[0].at(0, 1);
  case MPI_COMBINER_CONTIGUOUS:
    return Given.Types[0].at(0, Given.next());
  case MPI_COMBINER_VECTOR:
    return strided(Given, Given.Types[0].extent());
  case MPI_COMBINER_HVECTOR:
    return strided(Given, 1);
  case MPI_COMBINER_INDEXED:
    return indexed(Given, Given.Types[0].extent(), false);
  case MPI_COMBINER_INDEXED_BLOCK:
    return indexed(Given, Given.Types[0].extent(), true);
  case MPI_COMBINER_HINDEXED:
  case MPI_COMBINER_STRUCT:
    return indexed(Given, 1, false);
  case MPI_COMBINER_HINDEXED_BLOCK:
    return indexed(Given, 1, true);
  case MPI_COMBINER_SUBARRAY:
    return subarray(Given);
  case MPI_COMBINER_DARRAY:
    return distributedArray(Given);
  default:
    abortJob(concat("a datatype was made by constructor ", Combiner,
                    ", which libgputaint_mpi.so does not know"));
  }
}

/// The only predefined types with a gap are pairs that end in an `int`, such as
/// MPI_SHORT_INT.
Ranges predefined(MPI_Datatype Type, uint64_t Size) {
  MPI_Count First = 0, Span = 0;
  PMPI_Type_get_true_extent_x(Type, &First, &Span);
  if (uint64_t(Span) == Size)
    return {{0, Size}};
  return {{0, Size - sizeof(int)}, {Span - sizeof(int), sizeof(int)}};
}

} // namespace

uint64_t sizeOf(const Ranges &All) {
  uint64_t Total = 0;
  for (const Range &Each : All)
    Total += Each.Size;
  return Total;
}

Ranges prefixOf(const Ranges &All, uint64_t Size) {
  Ranges Prefix;
  for (size_t I = 0; I < All.size() && Size != 0; ++I) {
    Prefix.push_back({All[I].Address, std::min(All[I].Size, Size)});
    Size -= Prefix.back().Size;
  }
  return Prefix;
}

Layout::Layout(MPI_Datatype Type) {
  if (Type == MPI_DATATYPE_NULL || Type == MPI_Datatype())
    return;
  MPI_Count LowerBound = 0, Distance = 0, Size = 0;
  PMPI_Type_get_extent_x(Type, &LowerBound, &Distance);
  PMPI_Type_size_x(Type, &Size);
  Extent = Distance;
  if (Size <= 0)
    return;
  Construction Made(Type);
  Element = isPredefined(Made.Combiner)
                ? predefined(Type, Size)
                : derived(Made.Combiner, Arguments(Type, Made));
  if (size() != uint64_t(Size))
    abortJob(concat("libgputaint_mpi.so finds ", size(),
                    " bytes in a datatype that has ", Size));
}

Ranges Layout::at(uint64_t Address, int64_t Count) const {
  Ranges All;
  repeat(All, Element, Address, Count, Extent);
  return All;
}

} // namespace gputaint::mpi
