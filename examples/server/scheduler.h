// Continuous batching over a paged cache. A request joins the batch as soon as
// a slot is free, and gets blocks of the cache from a pool as it grows. The
// three bugs are here, each at a line that names `Wrong`.

#ifndef SERVER_SCHEDULER_H
#define SERVER_SCHEDULER_H

#include "model.h"
#include "tenants.h"

#include <algorithm>
#include <array>
#include <random>

struct Bugs {
  bool BlockTable = false, UnclearedBlock = false, Mask = false;
};

struct Request {
  std::string Tenant;
  std::vector<int> Prompt;
  /// How many tokens the prompt and the reply have together.
  int Length = 0;
  /// Whether the client hangs up after the first step.
  bool IsCancelled = false;

  Sequence Result{};
  int Slot = 0, FirstStep = 0, LastStep = 0;
};

class Scheduler {
public:
  /// The size of a batch. Of the eight labels that gputaint has by default, the
  /// other four stay with tenants that have left.
  static constexpr int Slots = 4;

  Scheduler(Bugs Wrong, size_t LabelCount) : Wrong(Wrong), Live(LabelCount) {
    for (int Block = AllBlocks; Block-- > 0;)
      FreeBlocks.push_back(Block);
    // Taking the whole allocation as one part gives it a name in reports.
    checkTaint(gputaint_pool_take(On.Cache, AllBlocks * sizeof(CacheBlock),
                                  "kv_cache"));
  }

  void serve(std::vector<Request> &All) {
    auto Next = All.begin();
    for (int Step = 0; Next != All.end() || Busy != 0; ++Step) {
      for (Running &Each : Batch)
        releaseBlocks(Each, (Each.Done - Window + 1) / BlockTokens);
      for (int Slot = 0; Slot < Slots && Next != All.end(); ++Slot)
        if (!Batch[Slot].Of)
          admit(*Next++, Slot, Step);
      runBatch();
      for (Running &Each : Batch)
        if (Each.Of && (Each.Of->IsCancelled || Each.Known == Each.Of->Length))
          finish(Each, Step);
    }
  }

private:
  static constexpr int MaxBlocks = (MaxTokens + BlockTokens - 1) / BlockTokens;
  static constexpr int AllBlocks = Slots * MaxBlocks,
                       MaxRows = Slots * MaxTokens;

  /// A slot of the batch.
  struct Running {
    Request *Of = nullptr;
    /// How many tokens the request has, and how many of them are in the cache.
    int Known = 0, Done = 0;
    /// The request's cache blocks in order. The first Released have gone back.
    std::vector<int> Blocks{};
    int Released = 0;
  };

  void admit(Request &New, int Slot, int Step) {
    ++Busy;
    New.Slot = Slot;
    New.FirstStep = Step;
    Batch[Slot] = {&New, int(New.Prompt.size())};
    Live.admit(New.Tenant, New.Prompt.data(), New.Prompt.size() * sizeof(int));
    upload(On.Sequences[Slot].Tokens, New.Prompt);
    takeBlocks(Batch[Slot]);
  }

  void takeBlocks(Running &For) {
    while (int(For.Blocks.size()) * BlockTokens < For.Known) {
      For.Blocks.push_back(FreeBlocks.back());
      FreeBlocks.pop_back();
      handOut(For.Of->Tenant, "cache block", &On.Cache[For.Blocks.back()]);
    }
  }

  /// Releases the blocks before the one with the index \p End.
  void releaseBlocks(Running &From, int End) {
    for (; From.Released < End; ++From.Released) {
      int Block = From.Blocks[From.Released];
      // The bug: when a client hangs up, its blocks are simply dropped.
      if (!(Wrong.UnclearedBlock && From.Of->IsCancelled))
        takeBack(&On.Cache[Block]);
      FreeBlocks.push_back(Block);
    }
  }

  void runBatch() {
    // The bug: this rounds down, so a long request runs into the next one's
    // part of the table.
    int Stride = Wrong.BlockTable ? MaxTokens / BlockTokens : MaxBlocks;
    // The bug: the window is one token too wide.
    int Visible = Wrong.Mask ? Window + 1 : Window;

    std::vector<Row> Rows;
    std::vector<int> Table(AllBlocks);
    std::vector<std::pair<Vector *, size_t>> Lent;
    for (Running &Each : Batch) {
      if (!Each.Of)
        continue;
      takeBlocks(Each);
      int Slot = Each.Of->Slot, Start = Slot * Stride;
      std::copy_n(Each.Blocks.data(), Each.Blocks.size(), &Table[Start]);
      auto [Output, Count] =
          Lent.emplace_back(On.Attended + Rows.size(), Each.Known - Each.Done);
      handOut(Each.Of->Tenant, "attention", Output, Count);
      for (int &At = Each.Done; At < Each.Known; ++At)
        Rows.push_back({Slot, At, Each.Blocks[At / BlockTokens], Start,
                        At + 1 - Visible, At + 1 == Each.Known,
                        unsigned(Random())});
      ++Each.Known;
    }
    upload(On.Rows, Rows);
    upload(On.BlockTable, Table);
    forward(On, Rows.size());
    clear(On.Work, Rows.size());
    for (auto [Output, Count] : Lent)
      takeBack(Output, Count);
  }

  void finish(Running &Leaving, int Step) {
    Request &Done = *Leaving.Of;
    Sequence *Own = &On.Sequences[Done.Slot];
    Done.LastStep = Step;
    Done.Length = Leaving.Known;
    expectOnly(Done.Tenant, Done.Result);
    check(GPU(Memcpy)(&Done.Result, Own, sizeof *Own, GPU(MemcpyDeviceToHost)));
    clear(Own);
    releaseBlocks(Leaving, int(Leaving.Blocks.size()));
    Live.leave(Done.Tenant);
    Leaving = {};
    --Busy;
  }

  const Bugs Wrong;
  Labels Live;
  std::minstd_rand Random;
  std::array<Running, Slots> Batch;
  /// How many of the slots have a request.
  int Busy = 0;
  /// The block that was released last is used first.
  std::vector<int> FreeBlocks;
  const DeviceState On{loadWeights(),
                       allocate<CacheBlock>(AllBlocks),
                       allocate<Sequence>(Slots),
                       allocate<Activations>(MaxRows),
                       allocate<Vector>(MaxRows),
                       allocate<Row>(MaxRows),
                       allocate<int>(AllBlocks)};
};

#endif
