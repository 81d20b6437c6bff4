// Checks that the parser of inline PTX resolves scopes and operands, refuses what it cannot read,
// and survives mutated text.

#include "ptx/Parser.h"

#include <gtest/gtest.h>

#include <random>

using namespace gputaint::ptx;

TEST(PtxParser, ResolvesScopesAndOperands) {
  Program P = llvm::cantFail(parse(R"({ .reg .pred p; .reg .b32 r<2>; // comment
    @!p ld.global.L2::128B.v2.u16 {r0, _}, [$1+-8];
    { .reg .f16x2 r0; shfl.sync.up.b32 r0|p, 0f3F800000, -1, %laneid; }
    again$$1: })"));
  EXPECT_EQ(P.RegisterBits, (std::vector<unsigned>{1, 32, 32, 32}));
  ASSERT_EQ(P.Statements.size(), 3U);

  const Statement &Load = P.Statements[0];
  EXPECT_TRUE(Load.Guard && Load.Guard->Negated);
  EXPECT_EQ(Load.Modifiers, (std::vector<std::string>{"global", "L2::128B", "v2"}));
  EXPECT_EQ(Load.Types.at(0).bits(), 16U);
  EXPECT_EQ(Load.Operands.at(0).Parts.at(0).Value, 1U);
  EXPECT_EQ(Load.Operands.at(0).Parts.at(1).Kind, Operand::Discard);
  EXPECT_EQ(int64_t(Load.Operands.at(1).Value), -8);

  const std::vector<Operand> &Shuffle = P.Statements[1].Operands;
  EXPECT_EQ(Shuffle.at(0).Kind, Operand::Pair);
  EXPECT_EQ(Shuffle.at(0).Parts.at(0).Value, 3U);
  EXPECT_EQ(Shuffle.at(1).Kind, Operand::Single);
  EXPECT_EQ(Shuffle.at(3).Text, "%laneid");
  EXPECT_EQ(P.Statements[2].Label, "again$1");
}

TEST(PtxParser, RefusesWhatItCannotRead) {
  for (const char *Text : {"add.u32 $0, $1", "mov.b32 {a, ;", ".shared .b8 x;", "ld.u32 $0, [;",
                           ".reg .b32 r<99999999>;", "@", "mov.b32 $0, {{{{{{{{1}}}}}}}};"}) {
    llvm::Expected<Program> Result = parse(Text);
    EXPECT_FALSE(bool(Result)) << Text;
    llvm::consumeError(Result.takeError());
  }
}

TEST(PtxParser, SurvivesMutatedText) {
  const std::string Pieces[] = {"{",
                                "}",
                                ".reg .u32 r<4>;",
                                ".reg .pred p;",
                                "@!p ",
                                "ld.global.v2.u32 ",
                                "$0",
                                "${1}",
                                "$$",
                                "${:uid}",
                                "[",
                                "]",
                                "+",
                                "-",
                                ",",
                                ";",
                                "|",
                                "r1",
                                "0f3f800000",
                                "1.5",
                                "99999999999999999999",
                                "loop:",
                                "bra ",
                                "//",
                                "/*",
                                "*/",
                                "\n",
                                "::",
                                ".",
                                "<",
                                "\xff",
                                "_"};
  std::mt19937 Random(1);
  unsigned Parsed = 0, Rounds = 200000;
  for (unsigned Round = 0; Round < Rounds; ++Round) {
    std::string Text = "{.reg .u32 r<4>; @!p ld.v2.u32 {r1, _}, [$0 + 4]; add.u32 $1, r1, -1;}";
    for (unsigned Edits = Random() % 6; Edits != 0; --Edits)
      Text.replace(Random() % (Text.size() + 1), Random() % 5,
                   Pieces[Random() % std::size(Pieces)]);
    std::optional Result = llvm::expectedToOptional(gputaint::ptx::parse(Text));
    Parsed += Result.has_value();
    for (const gputaint::ptx::Statement &S : Result.value_or(gputaint::ptx::Program()).Statements)
      ASSERT_FALSE(S.Mnemonic.empty()) << Text;
  }
  EXPECT_GT(Parsed, Rounds / 10);
  EXPECT_LT(Parsed, Rounds / 2);
}
