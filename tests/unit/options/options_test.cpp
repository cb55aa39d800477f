#include "options/options.h"

#include <gtest/gtest.h>

#include "values/error.h"

namespace almanac {
namespace {

using Names = std::vector<std::string>;

Options parsed(std::string_view source) {
  static const OptionList declared{{.name = "one", .help = "", .alias = "single"},
                                   {.name = "many", .help = "", .repeated = true, .fields = {{"on", ""}, {"as", ""}}}};
  return {source, declared};
}

TEST(Options, ReadsAValueInAnyQuotes) {
  EXPECT_EQ(parsed("ONE = 'it''s, (so'").text("one", ""), "it's, (so");
  EXPECT_EQ(parsed("single=\"a\"\"b\"").text("one", ""), "a\"b");
  EXPECT_EQ(parsed("one=([a b]) -- note").text("one", ""), "a b");
  EXPECT_EQ(parsed("one=2024-12").text("one", ""), "2024-12");
  EXPECT_EQ(parsed("one=-361").integer("one", -400, 0, 0), -361);
}

TEST(Options, ReadsListsOfNames) {
  EXPECT_EQ(parsed("one=(a, \"b, c\")").required("one").names(), (Names{"a", "b, c"}));
  EXPECT_EQ(parsed("one='a, b'").required("one").names(), (Names{"a", "b"}));
  EXPECT_EQ(parsed("one=()").required("one").names(), Names{});
}

TEST(Options, ReadsRepeatedRecordsInOrder) {
  const std::vector<Option> all = parsed("many=(as=a), one=1, many=(on=(x = a.y), as=b)").all("many");
  ASSERT_EQ(all.size(), 2);
  EXPECT_EQ(all[0].record().text("as", ""), "a");
  EXPECT_EQ(all[1].record().required("on").source(), "(x = a.y)");
  EXPECT_EQ(all[1].record().required("on").name(), "many.on");
}

TEST(Options, RefusesMalformedText) {
  for (const char* source : {"one", "=1", "one=", "two=1", "one=1, single=2", "one='open", "one=(a", "one=a)"}) {
    EXPECT_THROW(parsed(source), Error) << source;
  }
}

TEST(Options, NestsSixteenDeep) {
  const auto nested = [](std::size_t depth) {
    return "one=" + std::string(depth, '(') + "x" + std::string(depth, ')');
  };
  EXPECT_TRUE(parsed(nested(16)).has("one"));
  EXPECT_THROW(parsed(nested(17)), Error);
}

TEST(Tokenizer, KeepsAnExpressionInsideItsParentheses) {
  EXPECT_EQ(tokenize(parenthesized("a > ')' -- note")).back().text, ")");
  for (const char* sql : {"1) UNION SELECT (2", "1; DROP TABLE t", "(1"})
    EXPECT_THROW(parenthesized(sql), Error) << sql;
}

}  // namespace
}  // namespace almanac
