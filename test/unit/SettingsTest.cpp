// Checks that GPUTAINT_OPTIONS and GPUTAINT_SOURCES are parsed, and that a malformed entry is
// refused and not ignored.

#include "runtime/host/Options.h"
#include "runtime/host/Sources.h"

#include <gtest/gtest.h>

using namespace gputaint;

TEST(Options, ReadsPairs) {
  Options O;
  EXPECT_EQ(O.parse(" strict=1::report=a=b.json:exitcode=0:on_leak=report "), "");
  EXPECT_TRUE(O.Strict);
  EXPECT_EQ(O.Report, "a=b.json");
  EXPECT_EQ(O.ExitCode, 0U);
}

TEST(Options, NeverIgnoresOne) {
  for (const char *Text : {"strict", "strict=2", "exitcode=256", "exitcode=-1", "report=", "=1",
                           "on_leak=", "on_leak=x", "suppressions=", "Strict=1"})
    EXPECT_NE(Options().parse(Text), "") << Text;
}

TEST(SourceRules, ReadsEachKind) {
  std::vector<SourceRule> Rules;
  ASSERT_EQ(parseSourceRules("all, alloc:3[16:32],symbol:a::b,site:c:/x.cu:12", Rules), "");
  ASSERT_EQ(Rules.size(), 4U);
  EXPECT_EQ(Rules[1].Number, 3U);
  EXPECT_EQ(Rules[1].Begin, 16U);
  EXPECT_EQ(Rules[1].End, 32U);
  EXPECT_TRUE(Rules[2].matchesSymbol("_ZN1a1bE"));
  EXPECT_FALSE(Rules[2].matchesSymbol("_ZN2aa1bE"));
  EXPECT_TRUE(Rules[3].matchesSite({{"f", "y.cu", 1}, {"main", "c:/x.cu", 12}}));
  EXPECT_FALSE(Rules[3].matchesSite({{"main", "c:/x.cu", 13}}));
}

TEST(SourceRules, RefusesMalformedEntries) {
  for (const char *Text : {",", "all,", "al", "all:1", "alloc", "alloc:-1", "alloc:1[",
                           "alloc:1[4:4]", "alloc:1[1:2:3]", "alloc:1[0:8]x", "symbol:",
                           "site:a.cu", "site::3", "site:a.cu:0", "alloc:99999999999999999999"}) {
    std::vector<SourceRule> Rules;
    EXPECT_NE(parseSourceRules(Text, Rules), "") << Text;
  }
}
