//===- NcclExchange.cpp - Ranks pass one another their real taint ---------===//
//
// A launch takes these steps, each for all its operations before the next:
//
//   1. If the process has a secret, wait for the stream, and export each piece.
//   2. Let NCCL launch, exactly as the program asked.
//   3. Post a letter for each piece that is sent.
//   4. Take a letter for each piece that is received, and import it.
//
// All letters are posted before any is awaited, so one thread can drive several
// ranks in a group. Steps 1 and 4 wait where NCCL would not, which can close a
// cycle with the program's own waits. So both have a time limit, after which
// the communicator goes back to summaries, with an error.
//
//===----------------------------------------------------------------------===//

#include "runtime/api/Nccl.h"
#include "runtime/host/RankMessage.h"
#include "runtime/host/Ranks.h"
#include "runtime/host/Runtime.h"

#include <algorithm>

namespace gputaint::nccl {
namespace {

uint64_t topicOf(const Operation &Op) {
  bool IsPairwise =
      Op.Kind == Operation::PointToPoint || Op.Kind == Operation::Composite;
  return portableHash(concat(Op.Among->Tag, IsPairwise ? " pair" : " all"));
}

/// Whether the operation can be exchanged. If this rank has opted in and it
/// cannot, another rank's secret may be lost, so that is reported even in a
/// process that has had none.
bool canExchange(const Operation &Op) {
  if (Runtime::get().Settings.NcclFolder.empty())
    return false;
  std::string Obstacle;
  if (const api::ContextSwitch Switch(Op.Context); api::isCapturing(Op.In))
    Obstacle = " is captured in a graph";
  else if (!Op.Among)
    Obstacle = " uses a communicator whose members are not known";
  if (Obstacle.empty())
    return true;
  if (Op.Ranks > 1) {
    Session S(Session::Plain);
    S.CallStack = Op.Where;
    S->Findings.reportUntracked(
        S, concat(Op.Function, Obstacle,
                  ", so it carries no taint between ranks"));
  }
  return false;
}

/// Returns whether the mailboxes still work, and reports it if they do not.
bool checkMail(const Operation &Op) {
  std::string Problem = Op.Among->Mail->problem();
  if (Problem.empty())
    return true;
  Session S(Session::Plain);
  S->Results.addError(
      concat("NCCL no longer carries taint between ranks: ", Problem));
  return false;
}

/// A stream that has failed counts as idle. The access to its taint then fails,
/// and reports that. A communicator that does not block returns before its work
/// is in the stream, so this waits for that first.
void waitForStream(const Operation &Op) {
  unsigned Seconds = Runtime::get().Settings.NcclWait;
  if (!pollFor(Seconds, [&] {
        if (int State = Succeeded;
            REAL_SYMBOL(ncclCommGetAsyncError,
                        int(void *, int *))(Op.Handle, &State) == Succeeded &&
            State == InProgress)
          return false;
        const api::HiddenCallScope Hidden(Op.Context);
        return REAL(StreamQuery)(Op.In) != GPU(ErrorNotReady);
      }))
    Op.Among->Mail->giveUp(
        concat("the stream of ", Op.Function, " stayed busy for ",
               counted(Seconds, "second"),
               "; raise the option `nccl_wait` if its work is only slow"));
}

/// Whether a piece that a collective sends to its own rank stays where it is.
bool staysInPlace(const Operation &Op) {
  auto Sent = std::ranges::find(Op.Sends, Op.Rank, &Piece::Peer);
  auto Received = std::ranges::find(Op.Receives, Op.Rank, &Piece::Peer);
  return Op.Kind != Operation::Reduction && Sent != Op.Sends.end() &&
         Received != Op.Receives.end() && Sent->Start == Received->Start;
}

} // namespace

Exchange::Exchange(std::vector<Operation> Operations)
    : HasWaited(Runtime::get().Mode.SecretsLive) {
  for (Operation &Op : Operations) {
    Step &New = Steps.emplace_back(Step{std::move(Op)});
    New.IsExchanged = canExchange(New.Op);
    New.Sent.resize(New.IsExchanged ? New.Op.Sends.size() : 0);
  }
  if (!HasWaited)
    return;
  waitForStreams();
  for (Step &Each : Steps)
    if (Each.isLive())
      readTaint(Each);
}

/// NCCL starts a group only when all its streams are ready, so an operation may
/// depend on work in another operation's stream.
void Exchange::waitForStreams() const {
  for (const Step &Each : Steps)
    if (Each.isLive())
      waitForStream(Each.Op);
}

void Exchange::readTaint(Step &Each) {
  const Operation &Op = Each.Op;
  Session S(Session::Plain);
  S.CallStack = Op.Where;
  for (size_t I = 0; I < Op.Sends.size(); ++I) {
    abi::RankRange Range{Op.Sends[I].Start, Op.Sends[I].Size};
    // Most collectives send the same piece to every rank.
    if (I != 0 && Op.Sends[I - 1].Start == Range.Start &&
        Op.Sends[I - 1].Size == Range.Size)
      Each.Sent[I] = Each.Sent[I - 1];
    else
      ranks::exportTaint(S, {&Range, 1, Op.Function}, Each.Sent[I]);
  }
}

void Exchange::takeLetters(Step &Each) {
  const Operation &Op = Each.Op;
  Mailboxes &Mail = *Op.Among->Mail;
  for (const Piece &Part : Op.Receives) {
    if (!Mail.problem().empty())
      return;
    std::optional<Letter> Arrived =
        Mail.take(Op.Among->Members[Part.Peer], topicOf(Op),
                  Runtime::get().Settings.NcclWait);
    if (!Arrived)
      return;
    if (Arrived->DataSize != Part.Size)
      Mail.giveUp(concat(Op.Function, " receives ", counted(Part.Size, "byte"),
                         " from rank ", Part.Peer, ", which sent ",
                         Arrived->DataSize));
    Each.Received.push_back(std::move(Arrived->Text));
  }
}

void Exchange::writeTaint(const Step &Each) {
  const Operation &Op = Each.Op;
  Session S(Session::Plain);
  S.CallStack = Op.Where;
  std::vector<abi::RankMessage> Messages;
  for (size_t I = 0; I < Op.Receives.size(); ++I) {
    const Piece &Part = Op.Receives[I];
    if (Part.Peer == Op.Rank && staysInPlace(Op))
      continue;
    Messages.push_back({Each.Received[I].data(), Each.Received[I].size()});
    bool Reduces = Op.Kind == Operation::Reduction;
    if (Reduces && I + 1 < Op.Receives.size())
      continue;
    abi::RankRange Range{Part.Start, Part.Size};
    ranks::importTaint(S, {&Range, 1, Op.Function}, Messages,
                       {.ElementSize = Reduces ? Op.ElementSize : 1});
    Messages.clear();
  }
}

void Exchange::finish() {
  for (const Step &Each : Steps)
    for (size_t I = 0; I < Each.Sent.size(); ++I) {
      const Piece &Part = Each.Op.Sends[I];
      if (Each.isLive())
        Each.Op.Among->Mail->post(Each.Op.Among->Members[Part.Peer],
                                  topicOf(Each.Op), {Part.Size, Each.Sent[I]});
    }

  bool Receives = false, BringsSecret = false;
  for (Step &Each : Steps) {
    if (Each.IsExchanged)
      takeLetters(Each);
    Receives |= !Each.Received.empty();
    BringsSecret |= !std::ranges::all_of(Each.Received, &std::string::empty);
  }

  // The taint is written at once, so earlier work must be done with the
  // buffers. To withhold a leak, the data must have arrived too.
  const Runtime &State = Runtime::get();
  bool Writes = BringsSecret || (Receives && State.Mode.SecretsLive);
  if (Writes && (!HasWaited || (BringsSecret && State.Settings.withholds())))
    waitForStreams();
  for (const Step &Each : Steps)
    if (!Each.IsExchanged || !checkMail(Each.Op))
      summarize(Each.Op);
    else if (Writes)
      writeTaint(Each);
}

} // namespace gputaint::nccl
