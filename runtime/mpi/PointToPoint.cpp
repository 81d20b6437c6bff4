//===- PointToPoint.cpp - Sends, receives and probes ----------------------===//
//
// A blocking call is made as its nonblocking form and a wait. Its start and its
// note are then one step under the Lock, and its wait does not hold the Lock.
// MPI_Probe and MPI_Iprobe need no handler, as the messages are unchanged.
//
//===----------------------------------------------------------------------===//

#include "runtime/mpi/Messages.h"

#include <map>

namespace gputaint::mpi {

namespace {

constexpr bool Persistent = true, Once = false;

Message describe(const char *Function, const void *Start, int64_t Count,
                 MPI_Datatype Type, int Peer, int Tag, MPI_Comm Handle) {
  return {Function,
          Peer == MPI_PROC_NULL ? Ranges()
                                : Layout(Type).at(addressOf(Start), Count),
          Peer, Tag, Communicator::of(Handle)};
}

template <bool IsPersistent, bool Copies = false>
int startSend(const auto &C, const void *From, auto Count, MPI_Datatype Type,
              int Peer, int Tag, MPI_Comm Handle, MPI_Request *Request) {
  auto New = std::make_shared<Send>(
      describe(C.Name, From, Count, Type, Peer, Tag, Handle), Copies);
  return requests::submit(New, IsPersistent, Request, [&] {
    return New->Data.pass(From, Count, Type, [&](auto... Data) {
      return C(Data..., Peer, Tag, Handle, Request);
    });
  });
}

template <bool IsPersistent>
int startReceive(const auto &C, void *To, auto Count, MPI_Datatype Type,
                 int Peer, int Tag, MPI_Comm Handle, MPI_Request *Request) {
  auto New = std::make_shared<Receive>(
      describe(C.Name, To, Count, Type, Peer, Tag, Handle));
  return requests::submit(New, IsPersistent, Request, [&] {
    return New->Data.pass(To, Count, Type, [&](auto... Data) {
      return C(Data..., Peer, Tag, Handle, Request);
    });
  });
}

/// \p Start is the nonblocking form of the program's call.
template <auto Start> int send(const auto &C, auto... Args) {
  MPI_Request Request = MPI_REQUEST_NULL;
  int Error = startSend<Once>(Call<Start>{C.Name}, Args..., &Request);
  return Error ? Error : requests::wait(&Request, MPI_STATUS_IGNORE);
}

template <auto Start>
int receive(const auto &C, void *To, auto Count, MPI_Datatype Type, int Peer,
            int Tag, MPI_Comm Handle, MPI_Status *Status) {
  if (Peer == MPI_PROC_NULL)
    return C(To, Count, Type, Peer, Tag, Handle, Status);
  MPI_Request Request = MPI_REQUEST_NULL;
  int Error = startReceive<Once>(Call<Start>{C.Name}, To, Count, Type, Peer,
                                 Tag, Handle, &Request);
  return Error ? Error : requests::wait(&Request, Status);
}

/// The send starts first, since the receive may overwrite its buffer.
template <auto StartSend, auto Recv, auto StartReceive, bool Copies = false>
int sendAndReceive(const auto &C, const void *From, auto SendCount,
                   MPI_Datatype SendType, int Destination, int SendTag,
                   void *To, auto Count, MPI_Datatype Type, int Source, int Tag,
                   MPI_Comm Handle, MPI_Status *Status) {
  MPI_Request Sending = MPI_REQUEST_NULL;
  if (int Error = startSend<Once, Copies>(Call<StartSend>{C.Name}, From,
                                          SendCount, SendType, Destination,
                                          SendTag, Handle, &Sending))
    return Error;
  int Error = receive<StartReceive>(Call<Recv>{C.Name}, To, Count, Type, Source,
                                    Tag, Handle, Status);
  if (Error == MPI_SUCCESS)
    return requests::wait(&Sending, MPI_STATUS_IGNORE);
  // If the receive's arguments are wrong, the peer may never take the message.
  int Class = MPI_SUCCESS;
  PMPI_Error_class(Error, &Class);
  if (Class == MPI_ERR_TRUNCATE)
    requests::wait(&Sending, MPI_STATUS_IGNORE);
  else
    requests::release(&Sending);
  return Error;
}

template <auto StartSend, auto Recv, auto StartReceive>
int sendAndReplace(const auto &C, void *Both, auto Count, MPI_Datatype Type,
                   int Destination, int SendTag, int Source, int Tag,
                   MPI_Comm Handle, MPI_Status *Status) {
  return sendAndReceive<StartSend, Recv, StartReceive, true>(
      C, Both, Count, Type, Destination, SendTag, Both, Count, Type, Source,
      Tag, Handle, Status);
}

#if MPI_VERSION >= 4
/// The send works on a copy of its buffer, so the program only has to wait for
/// the receive, whose request it gets.
template <auto StartSend, auto StartReceive>
int startBoth(const auto &C, const void *From, auto SendCount,
              MPI_Datatype SendType, int Destination, int SendTag, void *To,
              auto Count, MPI_Datatype Type, int Source, int Tag,
              MPI_Comm Handle, MPI_Request *Request) {
  MPI_Request Sending = MPI_REQUEST_NULL;
  if (int Error = startSend<Once, true>(Call<StartSend>{C.Name}, From,
                                        SendCount, SendType, Destination,
                                        SendTag, Handle, &Sending))
    return Error;
  requests::release(&Sending);
  return startReceive<Once>(Call<StartReceive>{C.Name}, To, Count, Type, Source,
                            Tag, Handle, Request);
}

template <auto StartSend, auto StartReceive>
int startReplacing(const auto &C, void *Both, auto Count, MPI_Datatype Type,
                   int Destination, int SendTag, int Source, int Tag,
                   MPI_Comm Handle, MPI_Request *Request) {
  return startBoth<StartSend, StartReceive>(C, Both, Count, Type, Destination,
                                            SendTag, Both, Count, Type, Source,
                                            Tag, Handle, Request);
}
#endif

/// A message that a probe has matched, and that has not been received yet.
struct Probed {
  std::shared_ptr<Communicator> On;
  std::optional<Ticket> Claimed;
};

std::map<MPI_Message, Probed> &probedMessages() {
  static auto *const Instance = new std::map<MPI_Message, Probed>;
  return *Instance;
}

int tryProbe(const auto &C, int Peer, int Tag, MPI_Comm Handle, int *IsFound,
             MPI_Message *Found, MPI_Status *Status) {
  MPI_Status Own{};
  Status = Status == MPI_STATUS_IGNORE ? &Own : Status;
  Lock Held;
  int Error = C(Peer, Tag, Handle, IsFound, Found, Status);
  if (Error != MPI_SUCCESS || !*IsFound || Peer == MPI_PROC_NULL)
    return Error;
  Probed New{Communicator::of(Handle), std::nullopt};
  if (New.On->IsFollowed && channel::isOpen())
    New.Claimed = Receive::claimProbed(*New.On, *Status);
  probedMessages()[*Found] = New;
  return Error;
}

int probe(const auto &, int Peer, int Tag, MPI_Comm Handle, MPI_Message *Found,
          MPI_Status *Status) {
  return requests::poll([&](int *IsFound) {
    return tryProbe(PMPI_Improbe, Peer, Tag, Handle, IsFound, Found, Status);
  });
}

int startProbedReceive(const auto &C, void *To, auto Count, MPI_Datatype Type,
                       MPI_Message *Matched, MPI_Request *Request) {
  Lock Held;
  auto Known = probedMessages().find(Matched ? *Matched : MPI_MESSAGE_NULL);
  if (Known == probedMessages().end()) {
    if (Matched && *Matched != MPI_MESSAGE_NO_PROC &&
        *Matched != MPI_MESSAGE_NULL)
      reportUntracked("taint does not follow a message whose probe has "
                      "bypassed libgputaint_mpi.so",
                      abi::RankConcern::Always);
    return C(To, Count, Type, Matched, Request);
  }
  auto New = std::make_shared<Receive>(
      Message{C.Name, Layout(Type).at(addressOf(To), Count), MPI_ANY_SOURCE,
              MPI_ANY_TAG, Known->second.On},
      Known->second.Claimed);
  int Error = requests::submit(New, Once, Request, [&] {
    return New->Data.pass(To, Count, Type, [&](auto... Data) {
      return C(Data..., Matched, Request);
    });
  });
  if (Error == MPI_SUCCESS)
    probedMessages().erase(Known);
  return Error;
}

template <auto Start>
int receiveProbed(const auto &C, void *To, auto Count, MPI_Datatype Type,
                  MPI_Message *Matched, MPI_Status *Status) {
  if (Matched && *Matched == MPI_MESSAGE_NO_PROC)
    return C(To, Count, Type, Matched, Status);
  MPI_Request Request = MPI_REQUEST_NULL;
  int Error = startProbedReceive(Call<Start>{C.Name}, To, Count, Type, Matched,
                                 &Request);
  return Error ? Error : requests::wait(&Request, Status);
}

} // namespace

} // namespace gputaint::mpi

/// Defines the three calls of one send mode. \p C is `_c` for large counts.
#define SEND_MODE(Blocking, Nonblocking, C)                                    \
  MPI_CALL(MPI_##Blocking##C, send<PMPI_##Nonblocking##C>)                     \
  MPI_CALL(MPI_##Nonblocking##C, startSend<Once>)                              \
  MPI_CALL(MPI_##Blocking##_init##C, startSend<Persistent>)

#define POINT_TO_POINT(C)                                                      \
  SEND_MODE(Send, Isend, C)                                                    \
  SEND_MODE(Bsend, Ibsend, C)                                                  \
  SEND_MODE(Rsend, Irsend, C)                                                  \
  SEND_MODE(Ssend, Issend, C)                                                  \
  MPI_CALL(MPI_Recv##C, receive<PMPI_Irecv##C>)                                \
  MPI_CALL(MPI_Irecv##C, startReceive<Once>)                                   \
  MPI_CALL(MPI_Recv_init##C, startReceive<Persistent>)                         \
  MPI_CALL(MPI_Mrecv##C, receiveProbed<PMPI_Imrecv##C>)                        \
  MPI_CALL(MPI_Imrecv##C, startProbedReceive)                                  \
  MPI_CALL(MPI_Sendrecv##C,                                                    \
           sendAndReceive<PMPI_Isend##C, PMPI_Recv##C, PMPI_Irecv##C>)         \
  MPI_CALL(MPI_Sendrecv_replace##C,                                            \
           sendAndReplace<PMPI_Isend##C, PMPI_Recv##C, PMPI_Irecv##C>)         \
  SINCE_MPI_4(                                                                 \
      MPI_CALL(MPI_Isendrecv##C, startBoth<PMPI_Isend##C, PMPI_Irecv##C>))     \
  SINCE_MPI_4(MPI_CALL(MPI_Isendrecv_replace##C,                               \
                       startReplacing<PMPI_Isend##C, PMPI_Irecv##C>))

POINT_TO_POINT()
SINCE_MPI_4(POINT_TO_POINT(_c))
MPI_CALL(MPI_Improbe, tryProbe)
MPI_CALL(MPI_Mprobe, probe)
