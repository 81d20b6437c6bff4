//===- Exchange.h - The taint of one collective call ------------*- C++ -*-===//
//
// A collective is described by the parts of its buffers that go to each peer,
// and those that come from each. A note goes straight from every rank to every
// rank that its data reaches, whatever path MPI's algorithm takes. So a route
// names the rank that the secret came from.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_MPI_EXCHANGE_H
#define GPUTAINT_RUNTIME_MPI_EXCHANGE_H

#include "runtime/mpi/Buffer.h"
#include "runtime/mpi/Communicators.h"
#include "runtime/mpi/Requests.h"

namespace gputaint::mpi {

class Exchange final : public Transfer {
public:
  /// Ranks of the communicator. Those that it lacks, such as MPI_PROC_NULL, are
  /// ignored.
  using Peers = std::vector<int>;

  /// \p From and \p To are the call's two buffers. \p From may be MPI_IN_PLACE.
  Exchange(const char *Function, MPI_Comm Handle, const void *From, void *To);

  /// \name Describing the call
  /// @{
  /// The bytes \p Part of the send buffer go to each of \p Receivers. With
  /// MPI_IN_PLACE, they lie in the receive buffer.
  void send(Ranges Part, Peers Receivers);
  /// The bytes \p Part of the receive buffer are made from the data of all
  /// \p Senders, in elements of \p ElementSize bytes. With \p Offset, the
  /// senders' notes describe more than this part, which starts at that byte.
  void receive(Ranges Part, Peers Senders, uint64_t ElementSize = 1,
               std::optional<uint64_t> Offset = std::nullopt);
  /// Declares bytes of the receive buffer that MPI reads or rewrites, although
  /// they neither leave nor change.
  void keep(const Ranges &Part);
  /// @}

  /// Makes the call, which has been described. \p Real takes the two buffers
  /// that MPI is to use. \p Request is null for a blocking call.
  static int run(const std::shared_ptr<Exchange> &Self,
                 const std::function<int(void *, void *)> &Real,
                 bool IsPersistent, MPI_Request *Request);

  void prepare() override;
  void start() override;
  void finish() override;

  const std::shared_ptr<Communicator> On;
  const void *const From;
  void *const To;

private:
  struct Part {
    Ranges Bytes;
    Peers Others;
    uint64_t ElementSize = 1;
    std::optional<uint64_t> Offset{};
    /// For a part that is sent, its taint.
    Note Taint{};
  };

  void add(std::vector<Part> &List, Part New) const;
  void receiveTaint();

  const char *Function;
  int64_t Tag = 0;
  bool IsFollowed = false;
  std::vector<Part> Sent, Received;
  Ranges Kept;
  std::unique_ptr<HostCopy> Input, Output;
};

} // namespace gputaint::mpi

#endif
