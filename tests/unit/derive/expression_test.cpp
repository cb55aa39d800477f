#include "derive/expression.h"

#include <gtest/gtest.h>

namespace almanac::derive {
namespace {

struct Compiled {
  explicit Compiled(std::string_view sql, bool first_release = false) {
    program.first_release = first_release;
    ValueCompiler(program, measures, [](const std::string&, bool) { return std::nullopt; }).add_value(sql);
  }
  const ValueExpression& value() const { return program.expressions.front(); }

  ValueProgram program;
  std::vector<WindowMeasure> measures;
};

TEST(ValueCompiler, TakesOnlyPlainAggregatesOfTheReadingForAFirstReleaseView) {
  EXPECT_EQ(Compiled(" AVG( d.datum_value ) ", true).value().measure, 0U);
  for (const char* sql : {"avg(DISTINCT ?)", "max(?, 0)", "sum(?) FILTER (WHERE ? > 0)", "(SELECT count(*) FROM t)",
                          "sum(? + 0)", "median(?)", "delta(?)", "count()"}) {
    EXPECT_FALSE(Compiled(sql, true).value().has_measures) << sql;
  }
}

TEST(ValueCompiler, LeavesToSqlWhatIsNoMeasure) {
  EXPECT_EQ(Compiled("sum(? + 0) FILTER (WHERE ? > 0)").value().measure, 0U);
  for (const char* sql :
       {"avg(DISTINCT ?)", "max(?, 0)", "sum(?) OVER ()", "(SELECT count(*) FROM t)", "total(? + 0)"}) {
    EXPECT_FALSE(Compiled(sql).value().has_measures) << sql;
  }
}

TEST(ValueCompiler, LeavesStringsAlone) {
  const Compiled compiled("max(?) || 'sum(?)'");
  EXPECT_NE(compiled.value().sql.find("'sum(?)'"), std::string::npos);
  EXPECT_EQ(compiled.measures.size(), 1U);
}

TEST(RewriteDate, FindsFixedShifts) {
  EXPECT_EQ(rewrite_date("?").shift, Duration::zero());
  EXPECT_EQ(rewrite_date("DateAdd(hh, -24.9, ?)").shift, std::chrono::hours{-24});
  for (const char* sql : {"DATEADD(mm, -1, ?)", "DATEADD(hh, 1, ?) || ''", "DATEADD(hh, 1 + 1, ?)"}) {
    EXPECT_FALSE(rewrite_date(sql).shift) << sql;
  }
}

}  // namespace
}  // namespace almanac::derive
