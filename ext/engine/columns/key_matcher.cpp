#include "engine/columns/key_matcher.h"

namespace almanac {

MatchRule::MatchRule(const Column& left, const Column& right)
    : collation(left.collation),
      shares_filters(left.affinity() == right.affinity() && left.collation == right.collation &&
                     left.foreign_collation == right.foreign_collation) {
  const auto either = [&](Affinity affinity) { return left.affinity() == affinity || right.affinity() == affinity; };
  if (either(Affinity::kNumeric)) {
    conversion = Affinity::kNumeric;
  } else if (either(Affinity::kText) && (left.expression || right.expression)) {
    conversion = Affinity::kText;
  }
}

Value SqlCast::operator()(Value value) {
  if (!statement_) statement_ = db_.prepare("SELECT CAST(?1 AS " + type_ + ")");
  statement_.with({value}).step();
  result_.assign(statement_.column(0));
  statement_.reset();
  return result_.get();
}

}  // namespace almanac
