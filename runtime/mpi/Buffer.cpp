//===- Buffer.cpp - The data and taint of a call's buffer -----------------===//

#include "runtime/mpi/Buffer.h"

#include "common/Text.h"
#include "include/gputaint.h"

#include <climits>
#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

namespace gputaint::mpi {

namespace {

/// Ranges in the form that the runtime takes.
class RuntimeBuffer {
public:
  explicit RuntimeBuffer(const Ranges &Part, const char *Function = "") {
    for (auto [Address, Size] : Part)
      All.push_back({reinterpret_cast<void *>(Address), Size});
    Whole = {All.data(), All.size(), Function};
  }
  RuntimeBuffer(const RuntimeBuffer &) = delete;
  RuntimeBuffer &operator=(const RuntimeBuffer &) = delete;

  const abi::RankBuffer *get() const { return &Whole; }

private:
  std::vector<abi::RankRange> All;
  abi::RankBuffer Whole{};
};

bool hasHadSecrets() {
  return __gputaint_rank_state &&
         (__gputaint_rank_state() & abi::RankHasSecrets) != 0;
}

/// Has MPI make the copy of a buffer that the runtime does not know to be on a
/// device. It may be there all the same, which only a GPU-aware MPI can tell.
void copyThroughMpi(const Ranges &Part, uint64_t Shift) {
  bool WasInside =
      __gputaint_rank_in_library && __gputaint_rank_in_library(true);
  for (auto [Address, Size] : Part)
    for (uint64_t Done = 0; Done < Size;) {
      int Bytes = int(std::min<uint64_t>(Size - Done, INT_MAX)), Position = 0;
      PMPI_Pack(reinterpret_cast<void *>(Address + Done), Bytes, MPI_BYTE,
                reinterpret_cast<void *>(Address + Done + Shift), Bytes,
                &Position, MPI_COMM_SELF);
      Done += Bytes;
    }
  if (__gputaint_rank_in_library)
    __gputaint_rank_in_library(WasInside);
}

} // namespace

HostCopy::HostCopy(Ranges Used, Use For) {
  if (Used.empty())
    return;
  IsOnDevice = __gputaint_is_on_device &&
               __gputaint_is_on_device(RuntimeBuffer(Used).get());
  if (!IsOnDevice && For != Use::DetachedMessage)
    return;
  uint64_t Begin = UINT64_MAX, End = 0;
  for (Range Each : Used) {
    Begin = std::min(Begin, Each.Address);
    End = std::max(End, Each.Address + Each.Size);
  }
  // A type with absolute addresses may span more than can be mapped.
  constexpr uint64_t WidestSpan = uint64_t(1) << 36;
  IsPacked = For != Use::Collective && End - Begin > WidestSpan &&
             sizeOf(Used) <= INT_MAX;
  // The bytes keep their alignment, and the gaps between them take no memory.
  Begin -= Begin % getpagesize();
  Size = IsPacked ? sizeOf(Used) : End - Begin;
  Mapping = mmap(nullptr, Size, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (Mapping == MAP_FAILED)
    abortJob(concat("there is no room for the host's copy of a buffer that "
                    "spans ",
                    counted(Size, "byte")));
  Shift = addressOf(Mapping) - Begin;
  this->Used = IsPacked ? Ranges{{Begin, Size}} : std::move(Used);
}

HostCopy::~HostCopy() {
  for (auto [Address, Bytes] : Used)
    explicit_bzero(reinterpret_cast<void *>(Address + Shift), Bytes);
  if (Mapping)
    munmap(Mapping, Size);
}

void HostCopy::copy(const Ranges &Part, abi::StagingDirection Direction) const {
  auto Stage = [&](const Ranges &Piece, uint64_t Distance) {
    // Other memory only has a copy for a send, which never stores.
    if (!IsOnDevice)
      copyThroughMpi(Piece, Distance);
    else if (!__gputaint_stage(RuntimeBuffer(Piece).get(), Distance, Direction))
      abortJob("a buffer cannot be copied between the device and the host: it "
               "runs past the end of its allocation, or the device has failed");
  };
  if (IsPacked) {
    for (uint64_t Next = addressOf(Mapping); Range Each : Part) {
      Stage({Each}, Next - Each.Address);
      Next += Each.Size;
    }
  } else if (Mapping) {
    Stage(Part, Shift);
  }
}

void HostCopy::load(const Ranges &Part) const {
  copy(Part, abi::StagingDirection::ToHostCopy);
}

void HostCopy::store(const Ranges &Part) const {
  copy(Part, abi::StagingDirection::FromHostCopy);
}

Note exportTaint(const Ranges &Part, const char *Function) {
  Note New{sizeOf(Part)};
  if (New.Size == 0 || !hasHadSecrets())
    return New;
  void *Message = nullptr;
  size_t Size = 0;
  int Error = __gputaint_rank_export(RuntimeBuffer(Part, Function).get(),
                                     &Message, &Size);
  if (Error && Error != GPUTAINT_INACTIVE)
    reportUntracked(concat("taint does not follow ", Function, ": ",
                           gputaint_error_string(Error)),
                    abi::RankConcern::IfSecretNow);
  if (Message)
    New.Taint.assign(static_cast<char *>(Message), Size);
  std::free(Message);
  return New;
}

void importTaint(const Ranges &Part, std::span<const Note> Notes,
                 const char *Function, abi::RankImportOptions Options,
                 uint64_t Offset) {
  std::vector<abi::RankMessage> Messages;
  for (const Note &Each : Notes)
    if (!Each.Taint.empty())
      Messages.push_back({Each.Taint.data(), Each.Taint.size(), Offset});
  if (Part.empty() || (Messages.empty() && !hasHadSecrets()))
    return;
  int Error =
      __gputaint_rank_import(RuntimeBuffer(Part, Function).get(),
                             Messages.data(), Messages.size(), &Options);
  if (!Error || Error == abi::BadRankMessage || Messages.empty())
    return;
  std::string Lost =
      concat("a secret has arrived by ", Function, ", and its taint is lost: ");
  if (Error == GPUTAINT_INACTIVE)
    abortJob(Lost + "this rank is not built in mode `track` or `both`");
  reportUntracked(Lost + gputaint_error_string(Error),
                  abi::RankConcern::Always);
}

void reportUntracked(const std::string &Reason, abi::RankConcern When) {
  if (__gputaint_rank_untracked)
    __gputaint_rank_untracked(Reason.c_str(), When);
}

void reportLostNote(int Peer, const char *Function) {
  reportUntracked(
      concat("the taint of what ", Function, " gets from rank ", Peer,
             " is not known: a message between the two has "
             "bypassed libgputaint_mpi.so, as Fortran's may, or its "
             "taint has taken longer than GPUTAINT_MPI_WAIT"),
      abi::RankConcern::Always);
}

} // namespace gputaint::mpi
