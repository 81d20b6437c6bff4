//===- Library.h - Carries taint with MPI's messages ------------*- C++ -*-===//
//
// libgputaint_mpi.so defines MPI's functions, and calls the real ones by their
// PMPI names. The program's messages keep their communicators, tags, types and
// sizes. Their taint travels beside them, in notes on a private communicator.
//
//   Startup        checks that every rank has the library
//   Layout         turns a datatype into ranges of bytes
//   Buffer         reads and writes a buffer's taint, and stages device memory
//   Channel        delivers notes
//   Communicators  gives each communicator a number that its ranks agree on
//   Requests       acts when a transfer starts and when it completes
//   Messages       pairs each received message with its note
//   PointToPoint   defines the sends, receives and probes
//   Exchange       moves the taint of one collective call
//   Collectives    says for each collective whose data reaches whom
//   Local          packing, and reductions within a rank
//   Untracked      reports the calls that are not followed
//
// A rank only ever waits for the note of data that has already arrived, and the
// sender posts that note together with the data. So the library adds no
// synchronisation between ranks.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_MPI_LIBRARY_H
#define GPUTAINT_RUNTIME_MPI_LIBRARY_H

#include "common/ExportedCall.h"

#include <chrono>
#include <mpi.h>
#include <mutex>
#include <string_view>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

namespace gputaint::mpi {

/// Holds the lock on all the library's state. It is never held while a thread
/// waits for another rank to make a call. It is recursive because MPI runs the
/// program's callbacks, which may call MPI again.
class Lock {
public:
  Lock() { Mutex.lock(); }
  Lock(const Lock &) = delete;
  Lock &operator=(const Lock &) = delete;
  ~Lock() { Mutex.unlock(); }

private:
  static inline std::recursive_mutex Mutex;
};

/// Limits a wait that only ends if another rank has used the library too.
class Deadline {
public:
  bool hasPassed() const {
    return std::chrono::steady_clock::now() - Start >= Limit;
  }

  /// The value of GPUTAINT_MPI_WAIT.
  static inline std::chrono::seconds Limit{30};

private:
  std::chrono::steady_clock::time_point Start =
      std::chrono::steady_clock::now();
};

/// Prints an error and ends the whole job.
[[noreturn]] void abortJob(std::string_view Reason);

/// One call of the program's. Calling this object calls the real function.
template <auto Real> struct Call {
  int operator()(auto... Args) const { return Real(Args...); }

  const char *Name;
};

} // namespace gputaint::mpi

/// Defines the MPI function \p Symbol, with the parameters that mpi.h gives it.
/// The handler that follows gets a Call and then those parameters.
#define MPI_CALL(Symbol, ...)                                                  \
  GPUTAINT_EXPORT_AS(                                                          \
      #Symbol, static_cast<decltype(&P##Symbol)>([](auto... Args) -> int {     \
        using namespace gputaint::mpi;                                         \
        return __VA_ARGS__(Call<P##Symbol>{#Symbol}, Args...);                 \
      }))

/// Keeps its arguments only if MPI has the functions of version 4.
#if MPI_VERSION >= 4
#define SINCE_MPI_4(...) __VA_ARGS__
#else
#define SINCE_MPI_4(...)
#endif

/// Like MPI_CALL, for a function that also has a form with large counts.
#define MPI_COUNTED_CALL(Symbol, ...)                                          \
  MPI_CALL(Symbol, __VA_ARGS__) SINCE_MPI_4(MPI_CALL(Symbol##_c, __VA_ARGS__))

#endif
