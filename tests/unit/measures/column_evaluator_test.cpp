#include "measures/column_evaluator.h"

#include <gtest/gtest.h>

#include <deque>

#include "../vector/random_vectors.h"
#include "measures/evaluator.h"
#include "values/error.h"

namespace almanac {
namespace {

using Node = FormulaNode::Kind;
constexpr std::size_t kSlots = 2;

class RandomFormulas {
 public:
  explicit RandomFormulas(std::mt19937& random) : random_(random) {}

  NodeId number(int depth) { return formulas.number(any(depth), "x"); }
  NodeId any(int depth) {
    const auto numeric = [&](Node kind, std::vector<NodeId> operands) {
      return formulas.add({.kind = kind, .operands = std::move(operands), .is_number = true});
    };
    switch (depth == 0 ? below(3) : 3 + below(9)) {
      case 0:
        return constant();
      case 1:
      case 2:
        return formulas.add({.kind = Node::kSlot, .detail = below(kSlots)});
      case 3:
      case 4:
        return numeric(std::array{Node::kAdd, Node::kSubtract, Node::kMultiply, Node::kDivide}[below(4)],
                       {number(less(depth)), number(less(depth))});
      case 5:
        return comparison(any(less(depth)), any(less(depth)), 1 + below(6) + 8 * below(4));
      case 6:
        return time_comparison();
      case 7:
        if (below(3) == 0) return numeric(Node::kNot, {number(less(depth))});
        return numeric(below(2) == 0 ? Node::kAnd : Node::kOr, {number(depth - 1), number(less(depth)), number(0)});
      case 8:
        return formulas.add(
            {.kind = Node::kCase, .operands = {number(depth - 1), any(0), number(0), any(less(depth)), any(0)}});
      case 9:
        return formulas.add({.kind = Node::kCoalesce, .operands = {any(less(depth)), any(0), any(0)}});
      case 10:
        return formulas.add(
            {.kind = below(2) == 0 ? Node::kFilled : Node::kNumberOrValue, .operands = {any(less(depth))}});
      default:
        return formulas.add({.kind = Node::kSql, .operands = {any(less(depth))}});
    }
  }

  Formulas formulas;

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }
  int less(int depth) { return static_cast<int>(below(depth)); }

  NodeId constant() {
    const std::vector<Value>& pool = RandomColumn::pools()[below(RandomColumn::pools().size())];
    return formulas.constant(below(10) == 0 ? Value{} : pool[below(pool.size())]);
  }
  NodeId comparison(NodeId a, NodeId b, std::size_t outcomes) {
    const bool reads = below(2) == 0;
    FormulaNode node{.kind = Node::kCompare,
                     .operands = {a, b, reads ? formulas.number(a, "a") : a, reads ? formulas.number(b, "b") : b},
                     .detail = outcomes & ~FormulaNode::kNumerals,
                     .collation = static_cast<Collation>(below(3)),
                     .is_number = true};
    if (node.detail != outcomes) node.operands.push_back(formulas.add(node));
    node.detail = outcomes;
    return formulas.add(node);
  }
  NodeId time_comparison() {
    const std::array sides{any(0), any(0)};
    const auto time = [&](NodeId side) {
      const bool is_constant = formulas[side].kind == Node::kConstant;
      return formulas.add({.kind = Node::kTime, .operands = {side}, .detail = is_constant ? FormulaNode::kFixed : 0});
    };
    const std::size_t outcomes = 1 + below(6) + 8 * below(2);
    return formulas.add({.kind = Node::kCompareTimes,
                         .operands = {time(sides[0]), time(sides[1]), comparison(sides[0], sides[1], outcomes)},
                         .detail = outcomes + below(2) * FormulaNode::kOfTimeColumn,
                         .is_number = true});
  }

  std::mt19937& random_;
};

// It stands for any function, and fails for a blob.
std::optional<Value> size_of(const FormulaNode& /*node*/, Row arguments) {
  if (arguments[0].type() == Type::kBlob) return std::nullopt;
  return arguments[0].is_text() ? Value::of_integer(static_cast<std::int64_t>(arguments[0].size())) : arguments[0];
}

// Throws wherever a row would raise something.
class StrictEvaluator final : public FormulaEvaluator {
 public:
  using FormulaEvaluator::FormulaEvaluator;
  std::array<Value, kSlots> row;

 private:
  Value slot(std::size_t position) override { return row[position]; }
  Value doubtful_number(Value /*cell*/, const std::string& label) override { throw Error(label); }
  void unreadable_time(Value /*cell*/, const std::string& label) override { throw Error(label); }
  Value call_sql(const FormulaNode& node, Row arguments) override { return size_of(node, arguments).value(); }
  Value call_query(const FormulaNode& /*node*/) override { throw Error("no query"); }
};

TEST(ColumnEvaluator, GivesWhatEachRowWouldForEveryKindOfVector) {
  std::mt19937 random(1);
  int evaluated = 0;
  for (int round = 0; round < 6000; ++round) {
    RandomFormulas made(random);
    const bool is_condition = round % 4 == 0;
    const NodeId root = is_condition ? made.number(1 + round % 3) : made.any(1 + round % 3);
    NumberFormat numbers{.decimal_mark = random() % 8 == 0 ? ',' : '\0'};
    if (random() % 8 == 0) numbers.missing_values.emplace_back(Value::of_integer(12));
    const TimeFormat times{.encoding = random() % 8 == 0 ? TimeEncoding::kUnixSeconds : TimeEncoding::kText};
    std::deque<RandomColumn> columns;
    for (std::size_t i = 0; i < kSlots; ++i) columns.emplace_back(random);
    std::array<Vector, kSlots> vectors;
    ColumnEvaluator by_column(
        made.formulas, numbers, times, [&](std::size_t slot) -> const Vector& { return vectors[slot]; }, size_of,
        [](const std::string& /*name*/) { return true; });
    StrictEvaluator by_row(made.formulas, numbers, times);
    for (int batch = 0; batch < 4; ++batch) {
      const std::size_t size = 1 + random() % 6;
      for (std::size_t i = 0; i < kSlots; ++i) columns[i].fill(size, vectors[i]);
      by_column.start(size);
      std::vector<std::uint32_t> selected;
      select_all(size, selected);
      const bool has_selected = is_condition && by_column.select(root, selected);
      const Vector* found = by_column.vector(root);
      evaluated += found != nullptr ? 1 : 0;
      for (std::uint32_t row = 0; row < size && (found != nullptr || has_selected); ++row) {
        by_row.row = {columns[0].values[row], columns[1].values[row]};
        by_row.next_row();
        const Value expected = by_row.value(root);
        if (has_selected) {
          ASSERT_EQ(std::ranges::count(selected, row) == 1, operations::is_true(expected)) << round;
        }
        if (found == nullptr) continue;
        ASSERT_EQ(exactly(found->value(row)), exactly(expected))
            << round << ": " << literal(by_row.row[0]) << ", " << literal(by_row.row[1]);
        if (!found->has_numbers()) continue;
        ASSERT_GE(found->numbers()[row], found->bounds().least);
        ASSERT_LE(found->numbers()[row], found->bounds().greatest);
      }
    }
  }
  EXPECT_GT(evaluated, 10'000);
}

}  // namespace
}  // namespace almanac
