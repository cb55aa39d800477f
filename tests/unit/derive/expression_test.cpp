#include "derive/expression.h"

#include <gtest/gtest.h>

namespace almanac::derive {
namespace {

TEST(RewriteValue, TakesOnlyPlainAggregatesOfTheReading) {
  std::vector<Measure> measures;
  EXPECT_EQ(rewrite_value(" AVG( d.datum_value ) ", measures).measure, 0U);
  for (const char* sql : {"avg(DISTINCT ?)", "max(?, 0)", "sum(?) FILTER (WHERE ? > 0)", "(SELECT count(*) FROM t)"}) {
    EXPECT_FALSE(rewrite_value(sql, measures).has_measures) << sql;
  }
  EXPECT_EQ(measures.size(), 1U);
}

TEST(RewriteValue, LeavesStringsAlone) {
  std::vector<Measure> measures;
  EXPECT_NE(rewrite_value("max(?) || 'sum(?)'", measures).sql.find("'sum(?)'"), std::string::npos);
  EXPECT_EQ(measures.size(), 1U);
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
