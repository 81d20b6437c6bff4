//===- Requests.h - Transfers from their start to their end -----*- C++ -*-===//
//
// Every wait is a loop of tests under the library's Lock. So a request's end in
// MPI and the arrival of its taint are one step for all other threads.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_MPI_REQUESTS_H
#define GPUTAINT_RUNTIME_MPI_REQUESTS_H

#include "runtime/mpi/Library.h"

#include <functional>
#include <memory>
#include <optional>
#include <thread>
#include <utility>

namespace gputaint::mpi {

/// How a transfer has ended.
struct Outcome {
  bool wasCancelled() const;

  MPI_Status Status;
  int Error;
};

/// What the library does around one send, receive or collective. A persistent
/// request goes through the three steps each time that it is started.
class Transfer {
public:
  Transfer() = default;
  Transfer(const Transfer &) = delete;
  Transfer &operator=(const Transfer &) = delete;
  virtual ~Transfer() = default;

  /// Reads the data and the taint that are to be sent.
  virtual void prepare() {}
  /// Runs just after MPI has started the transfer, under the same Lock.
  virtual void start() {}
  /// Delivers the data and the taint that have arrived, under the Lock.
  virtual void finish() {}

  MPI_Request Request = MPI_REQUEST_NULL;
  /// How the latest start has ended, once that is known. It stays empty if the
  /// request has been completed by a call that bypassed the library.
  std::optional<Outcome> Ended;
  bool IsPersistent = false, IsActive = false, MayBeCancelled = false;
};

namespace requests {

/// Calls \p Create, which is MPI's function for a nonblocking or persistent
/// transfer, and has \p New follow the request that it puts in \p Request.
int submit(const std::shared_ptr<Transfer> &New, bool IsPersistent,
           MPI_Request *Request, const std::function<int()> &Create);
/// Does what MPI_Wait does.
int wait(MPI_Request *Request, MPI_Status *Status);
/// Does what MPI_Request_free does.
int release(MPI_Request *Request);
/// Finishes those transfers that have completed since the program freed their
/// requests. It needs the Lock.
void finishFreed();

/// Repeats \p Test, which sets its flag or returns an error when it is done.
int poll(auto Test) {
  for (int IsDone = 0;; std::this_thread::yield())
    if (int Error = Test(&IsDone); IsDone || Error != MPI_SUCCESS)
      return Error;
}

} // namespace requests

} // namespace gputaint::mpi

#endif
