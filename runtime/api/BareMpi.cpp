//===- BareMpi.cpp - Secrets that are given to MPI unfollowed -------------===//

#include "runtime/api/BareMpi.h"

#include "common/Text.h"
#include "common/abi/Ranks.h"
#include "runtime/api/Real.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <dlfcn.h>
#include <mutex>
#include <optional>

namespace gputaint::api::bare_mpi {

namespace {

using Word = RegisterArgument;
constexpr int None = -1;

/// Says where some functions have the data that they send. A name also stands
/// for its nonblocking form, which starts with an `i`.
struct Rule {
  std::string_view Names;
  /// The positions of the buffer, and of the count, which the datatype follows.
  int Buffer = None, Count = None;
  /// The position of the buffer that MPI_IN_PLACE stands for.
  int InPlace = None;
  /// The position of the root. If that is negative, the datatype may be
  /// invalid.
  int Root = None;
};

constexpr Rule Rules[] = {
    {"send bsend rsend ssend sendrecv sendrecv_replace pack put rput "
     "accumulate raccumulate allgather allgatherv neighbor_allgather "
     "neighbor_allgatherv",
     0, 1},
    {"bcast", 0, 1, None, 3},
    {"gather", 0, 1, None, 6},
    {"gatherv", 0, 1, None, 7},
    {"reduce", 0, 2, 1, 5},
    {"allreduce scan exscan", 0, 2, 1},
    {"file_write file_write_all file_write_all_begin file_write_ordered "
     "file_write_ordered_begin file_write_shared file_iwrite file_iwrite_all "
     "file_iwrite_shared pack_external",
     1, 2},
    {"file_write_at file_write_at_all file_write_at_all_begin file_iwrite_at "
     "file_iwrite_at_all",
     2, 3},
    // What these send depends on more than their arguments, so any secret in
    // the process counts.
    {"scatter scatterv alltoall alltoallv alltoallw neighbor_alltoall "
     "neighbor_alltoallv neighbor_alltoallw reduce_scatter "
     "reduce_scatter_block start startall pready pready_list pready_range "
     "get_accumulate rget_accumulate fetch_and_op compare_and_swap "
     "win_allocate "
     "win_allocate_shared win_attach win_create win_fence win_free win_post"}};

/// What a symbol's name says.
struct Spelling {
  const Rule *Of;
  bool HasLargeCounts;
};

std::optional<Spelling> parse(std::string_view Symbol) {
  bool IsFortran = Symbol.starts_with("mpi_") && Symbol.ends_with('_');
  if (!IsFortran && !Symbol.starts_with("MPI_"))
    return std::nullopt;
  std::string Name(Symbol.substr(4));
  for (char &Letter : Name)
    Letter = Letter >= 'A' && Letter <= 'Z' ? char(Letter - 'A' + 'a') : Letter;
  bool HasLargeCounts = Name.ends_with("_c");
  for (std::string_view Suffix : {"_c", "_", "_", "_large", "_f08ts", "_f08"})
    if (Name.ends_with(Suffix))
      Name.resize(Name.size() - Suffix.size());
  for (const Rule &Each : Rules)
    for (std::string_view Listed : split(Each.Names, ' '))
      if (Name == Listed || (Name.starts_with('i') && Name.substr(1) == Listed))
        // Fortran's handles and buffers are not those of C.
        return Spelling{IsFortran ? std::prev(std::end(Rules)) : &Each,
                        HasLargeCounts};
  return std::nullopt;
}

/// One watched function.
struct Check {
  int call(const std::array<Word, 6> &Registers,
           const StackArguments &Stack) const;
  bool holdsSecret(Word Start, Word Size) const;
  /// Looks at all bytes between the first and the last that the type selects.
  bool holdsSecret(Word Start, int64_t Count, Word Type) const;
  void report(const char *Verb) const;

  /// The symbol's text is never freed, as a check may run during the exit.
  const char *Symbol;
  void *Target;
  Spelling Form;
};

bool Check::holdsSecret(Word Start, Word Size) const {
  abi::RankRange Range{reinterpret_cast<void *>(Start), Size};
  abi::RankBuffer Buffer{&Range, 1, Symbol};
  size_t Tainted = 0;
  return __gputaint_rank_count(&Buffer, &Tainted) != 0 || Tainted != 0;
}

bool Check::holdsSecret(Word Start, int64_t Count, Word Type) const {
  using Query = int(Word, int64_t *, int64_t *);
  int64_t Ignored = 0, Stride = 0, First = 0, Span = 0;
  if (REAL_SYMBOL(PMPI_Type_get_extent_x, Query)(Type, &Ignored, &Stride) ||
      REAL_SYMBOL(PMPI_Type_get_true_extent_x, Query)(Type, &First, &Span))
    return true;
  int64_t ToLast = (Count - 1) * Stride;
  return holdsSecret(Start + First + std::min<int64_t>(ToLast, 0),
                     Span + std::abs(ToLast));
}

void Check::report(const char *Verb) const {
  __gputaint_rank_untracked(
      concat("a secret ", Verb, " handed to ", Symbol,
             ", and its taint is not passed on; in C and C++, link "
             "-lgputaint_mpi before MPI, or use `gputaint run --mpi`")
          .c_str(),
      abi::RankConcern::IfSecretNow);
}

int Check::call(const std::array<Word, 6> &Registers,
                const StackArguments &Stack) const {
  auto Real = [&] {
    using Function = int(Word, Word, Word, Word, Word, Word, StackArguments);
    auto [A, B, C, D, E, F] = Registers;
    return reinterpret_cast<Function *>(Target)(A, B, C, D, E, F, Stack);
  };
  auto Argument = [&](size_t Position) {
    return Position < Registers.size()
               ? Registers[Position]
               : Stack.Words[Position - Registers.size()];
  };
  // MPI_BOTTOM is 0, and MPI_IN_PLACE is 1 or -1.
  auto IsSpecial = [](Word Buffer) { return Buffer + 1 <= 2; };

  const Rule &Of = *Form.Of;
  Word Buffer = Of.Buffer == None ? 0 : Argument(Of.Buffer);
  if (Buffer != 0 && IsSpecial(Buffer) && Of.InPlace != None)
    Buffer = Argument(Of.InPlace);
  Word Given = Of.Count == None ? 1 : Argument(Of.Count);
  int64_t Count = Form.HasLargeCounts ? int64_t(Given) : int(Given);
  if (Count <= 0 && (Buffer == 0 || !IsSpecial(Buffer)))
    return Real();
  if (IsSpecial(Buffer) || (Of.Root != None && int(Argument(Of.Root)) < 0)) {
    report("may be");
    return Real();
  }
  // The datatype can only be asked once the call has shown it to be valid. The
  // first byte is looked at earlier, as a call on device memory may crash.
  bool IsReported = holdsSecret(Buffer, 1);
  if (IsReported)
    report("is");
  int Error = Real();
  if (!IsReported && Error == 0 &&
      holdsSecret(Buffer, Count, Argument(Of.Count + 1)))
    report("is");
  return Error;
}

constexpr size_t MaxChecks = 256;
constinit Check Checks[MaxChecks]{};

template <size_t Index>
int enter(Word A, Word B, Word C, Word D, Word E, Word F,
          StackArguments Stack) {
  return Checks[Index].call({A, B, C, D, E, F}, Stack);
}

/// Entry N runs check N.
constexpr auto Entries = []<size_t... Index>(std::index_sequence<Index...>) {
  return std::array{&enter<Index>...};
}(std::make_index_sequence<MaxChecks>());

} // namespace

bool sendsData(std::string_view Symbol) { return parse(Symbol).has_value(); }

bool isFollowed(const void *Function) {
  Dl_info Info{};
  return dladdr(Function, &Info) &&
         std::string_view(Info.dli_fname).find("libgputaint_mpi") !=
             std::string_view::npos;
}

void *checkFor(std::string_view Symbol, void *Target) {
  static constinit std::mutex Mutex;
  std::scoped_lock Lock(Mutex);
  std::optional<Spelling> Form = parse(Symbol);
  Check *Found = std::ranges::find_if(Checks, [&](const Check &Each) {
    return !Each.Symbol || (Each.Symbol == Symbol && Each.Target == Target);
  });
  if (!Form || Found == std::end(Checks))
    return nullptr;
  if (!Found->Symbol)
    *Found = {strndup(Symbol.data(), Symbol.size()), Target, *Form};
  return reinterpret_cast<void *>(Entries[Found - Checks]);
}

} // namespace gputaint::api::bare_mpi
