//===- Control.cpp - PTX's branches, barriers and warp collectives --------===//
//
// Most of these instructions make a thread wait for others, so they become
// calls to the builtins through which exec/Processor.h schedules threads.
//
//===----------------------------------------------------------------------===//

#include "emulator/ptx/Translator.h"

using namespace llvm;

namespace gputaint::emu {

namespace {

using Choices = std::initializer_list<std::pair<StringRef, WarpOp>>;

/// Returns the operation in \p Table that one of the statement's modifiers
/// names.
WarpOp choose(Translator &T, Choices Table) {
  for (auto [Modifier, Op] : Table)
    if (T.has(Modifier))
      return Op;
  T.reject();
  return WarpOp::Sync;
}

/// Emits the collective \p Op. In PTX, its mask of lanes is always the last
/// operand.
Value *collective(Translator &T, WarpOp Op, Value *Input,
                  Value *Selector = nullptr, Value *Bounds = nullptr) {
  if (!T.has("sync"))
    T.reject();
  return T.collective(Op, T.readWord(T.operandCount() - 1), Input, Selector,
                      Bounds);
}

Value *low(Translator &T, Value *V) { return T.CreateTrunc(V, T.getInt32Ty()); }

void shuffle(Translator &T) {
  WarpOp Op = choose(T, {{"idx", WarpOp::ShuffleIndex},
                         {"up", WarpOp::ShuffleUp},
                         {"down", WarpOp::ShuffleDown},
                         {"bfly", WarpOp::ShuffleButterfly}});
  Value *Result =
      collective(T, Op, T.readWord(1), T.readWord(2), T.readWord(3));
  T.result(low(T, Result), T.CreateIsNotNull(T.CreateLShr(Result, 32)));
}

void vote(Translator &T) {
  WarpOp Op = choose(T, {{"ballot", WarpOp::Ballot},
                         {"all", WarpOp::All},
                         {"any", WarpOp::Any},
                         {"uni", WarpOp::Uniform}});
  T.result(low(T, collective(T, Op, T.readPredicate(1))));
}

void match(Translator &T) {
  WarpOp Op = choose(T, {{"any", WarpOp::MatchAny}, {"all", WarpOp::MatchAll}});
  Value *Lanes = low(T, collective(T, Op, T.read(1)));
  T.result(Lanes, T.CreateIsNotNull(Lanes));
}

void reduce(Translator &T) {
  if (T.type().isFloat())
    return T.reject();
  bool Signed = T.type().isSigned();
  WarpOp Op =
      choose(T, {{"add", WarpOp::Add},
                 {"and", WarpOp::And},
                 {"or", WarpOp::Or},
                 {"xor", WarpOp::Xor},
                 {"min", Signed ? WarpOp::MinSigned : WarpOp::MinUnsigned},
                 {"max", Signed ? WarpOp::MaxSigned : WarpOp::MaxUnsigned}});
  T.result(low(T, collective(T, Op, T.readWord(1))));
}

void barrier(Translator &T) {
  if (T.has("warp")) {
    collective(T, WarpOp::Sync, T.getInt32(0));
    return;
  }
  unsigned Reduces = T.has("red");
  bool Counted = T.operandCount() == 2 + (2 * Reduces);
  Value *Vote = Reduces ? T.readPredicate(T.operandCount() - 1) : T.getFalse();
  Value *Outcome = T.callBuiltin(
      "barrier", T.getInt64Ty(),
      {T.readWord(Reduces), Counted ? T.readWord(Reduces + 1) : T.getInt32(0),
       T.CreateZExt(Vote, T.getInt32Ty()), T.getInt32(!T.has("arrive"))});
  if (!Reduces)
    return;
  Value *Votes = low(T, T.CreateLShr(Outcome, 32));
  if (T.has("popc"))
    T.result(Votes);
  else
    T.result(T.has("or") ? T.CreateIsNotNull(Votes)
                         : T.CreateICmpEQ(Votes, low(T, Outcome)));
}

const Opcode Table[] = {
    {"shfl", "sync idx up down bfly", shuffle},
    {"vote", "sync ballot all any uni", vote},
    {"match", "sync any all", match},
    {"redux", "sync add and or xor min max", reduce},
    {"bar barrier", "cta warp sync arrive red popc and or aligned", barrier},

    {"activemask", "",
     [](Translator &T) {
       T.result(low(T, T.reconverge(Meeting::ActiveMask)));
     }},
    {"bra", "uni", [](Translator &T) { T.branch(); }},
    {"elect", "sync",
     [](Translator &T) {
       Value *Leader = T.CreateBinaryIntrinsic(
           Intrinsic::cttz, low(T, collective(T, WarpOp::Ballot, T.getTrue())),
           T.getFalse());
       T.result(Leader,
                T.CreateICmpEQ(Leader, readSpecialRegister(T, "%laneid")));
     }},
    {"exit", "", [](Translator &T) { T.callBuiltin("exit", T.getVoidTy()); }},
    {"trap brkpt", "",
     [](Translator &T) { T.callBuiltin("trap", T.getVoidTy()); }},
    {"nanosleep", "",
     [](Translator &T) { T.callBuiltin("poll", T.getVoidTy()); }},
    // A dependent grid never starts early here, so there is nothing to wait
    // for.
    {"griddepcontrol pmevent", "wait launch_dependents mask",
     [](Translator &) {}},
};

} // namespace

ArrayRef<Opcode> controlOpcodes() { return Table; }

} // namespace gputaint::emu
