// Compares ProvenanceMap with a plain set of secrets for each byte, and checks that its limits on
// size lose no secret.

#include "runtime/host/ProvenanceMap.h"

#include <gtest/gtest.h>

#include <random>

using namespace gputaint;

namespace {

constexpr uint64_t Pool = 1 << 20, PoolBytes = 1 << 20;

struct ProvenanceTest : testing::Test {
  ProvenanceTest() {
    auto A = Allocations[Pool] = std::make_shared<Allocation>();
    A->Begin = Pool;
    A->Size = PoolBytes;
    Kernel->Places = {StackDepot::None};
  }

  void mark(Rows Bytes, uint32_t Number) {
    NodeId Source = Diagram.source(std::to_string(Number), "marked", StackDepot::None);
    Subject.add(Bytes, Subject.ofSource(Source), Hop::Marked, StackDepot::None);
  }
  /// Pass no base for a pointer from memory.
  void launch(Rows To, Rows From, std::optional<uint64_t> Base = Pool) {
    auto Launch = std::make_shared<const Footprint>(
        Footprint{Kernel, {{Pool, From.span(), 0, 0}}, {{Base, To.span(), 0, 0}}});
    Subject.store(Launch, Subject.inputsOf(*Launch));
  }
  std::set<uint32_t> secretsOf(Rows Bytes) {
    std::set<uint32_t> Names;
    for (uint32_t Number : Subject.of(Bytes).secrets())
      Names.insert(std::stoul(Diagram.node(Subject.sourceNumbered(Number)).Name));
    return Names;
  }

  StackDepot Stacks;
  ReportDiagram Diagram{Stacks};
  AllocationsByAddress Allocations;
  Parts OfPools;
  ProvenanceMap Subject{Allocations, OfPools, Diagram};
  std::shared_ptr<KernelSummary> Kernel = std::make_shared<KernelSummary>();
};

TEST_F(ProvenanceTest, AgreesWithASetForEachByte) {
  constexpr uint64_t Size = 200;
  std::mt19937 Random(1);
  std::vector<std::set<uint32_t>> Model(Size);
  for (int Step = 0; Step < 2000; ++Step) {
    uint64_t Width = 1 + (Random() % 30), To = Random() % (Size - Width),
             From = Random() % (Size - Width);
    std::vector Before(Model.begin() + int64_t(From), Model.begin() + int64_t(From + Width));
    uint32_t Action = Random() % 6, Secret = Random() % 100;
    if (Action == 0)
      mark({Pool + To, Width}, Secret);
    else if (Action == 1)
      Subject.copy({Pool + To, Width}, {Pool + From, Width}, StackDepot::None);
    else if (Action == 2)
      launch({Pool + To, Width}, {Pool + From, Width});
    else
      Subject.clear({Pool + To, Width});
    for (uint64_t I = 0; I < Width; ++I) {
      std::set<uint32_t> &Byte = Model[To + I];
      if (Action == 0)
        Byte.insert(Secret);
      else if (Action == 2)
        for (const std::set<uint32_t> &Input : Before)
          Byte.insert(Input.begin(), Input.end());
      else
        Byte = Action == 1 ? Before[I] : std::set<uint32_t>();
    }
    for (uint64_t I = 0; I < Size; ++I)
      ASSERT_EQ(secretsOf({Pool + I, 1}), Model[I]) << "byte " << I << " at step " << Step;
  }
}

TEST_F(ProvenanceTest, NeighboursOnTheHostKeepTheirOwnNames) {
  mark({4096, 16}, 1);
  mark({4112, 16}, 2);
  EXPECT_EQ(secretsOf({4100, 12}), std::set<uint32_t>{1});
  EXPECT_FALSE(Subject.ofEverything());
}

TEST_F(ProvenanceTest, AStoreToAnywhereReachesAllButWhatIsReplacedLater) {
  mark({Pool, 4}, 1);
  launch({0, 1}, {Pool, 4}, std::nullopt);
  Subject.clear({Pool + 100, 4});
  EXPECT_EQ(secretsOf({Pool + 5000, 1}), std::set<uint32_t>{1});
  EXPECT_EQ(secretsOf({Pool + 100, 4}), std::set<uint32_t>());
}

TEST_F(ProvenanceTest, ALongTrailIsCutInItsMiddle) {
  mark({Pool, 4}, 1);
  constexpr uint64_t Launches = 10000;
  for (uint64_t I = 0; I < Launches; ++I)
    launch({Pool + ((I + 1) % 2 * 4), 4}, {Pool + (I % 2 * 4), 4});
  Trail Last = Subject.of({Pool, 4}).trails().front();
  EXPECT_LT(Last->Length, 50U);
  std::vector<Hop> Hops = hopsOf(Last);
  ASSERT_EQ(Hops.size(), 13U);
  EXPECT_EQ(Hops.front().Kind, Hop::Source);
  EXPECT_EQ(Hops[6].Kind, Hop::Omitted);
  EXPECT_EQ(Hops[6].Count + 12, Launches + 2);
}

TEST_F(ProvenanceTest, JoiningRangesLosesNoSecret) {
  constexpr uint32_t Count = 100000;
  for (uint32_t I = 0; I < Count; ++I)
    mark({Pool + (uint64_t(I) * 8), 4}, I % 500);
  for (uint32_t I = 0; I < Count; I += 97)
    ASSERT_TRUE(secretsOf({Pool + (uint64_t(I) * 8), 1}).contains(I % 500));
}

} // namespace
