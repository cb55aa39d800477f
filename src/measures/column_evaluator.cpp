#include "measures/column_evaluator.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "measures/entry_results.h"
#include "measures/json_property.h"
#include "measures/kernels.h"
#include "measures/operations.h"
#include "measures/quiet_evaluator.h"
#include "measures/shared_results.h"
#include "values/error.h"
#include "vector/encoder.h"
#include "vector/narrowing.h"

namespace almanac {
namespace {

// From this cost on it pays to make codes of a column that came without them.
constexpr std::uint32_t kCostly = 24;
// Among more than these, searching each row is likely quicker than keeping the result for each entry.
constexpr std::size_t kFewDocuments = 8192;

// The bits of a comparison whose sides have changed places.
std::size_t mirrored(std::size_t outcomes) {
  const std::size_t less = outcomes & FormulaNode::kLess;
  const std::size_t greater = outcomes & FormulaNode::kGreater;
  return (outcomes ^ less ^ greater) | (less != 0 ? FormulaNode::kGreater : 0) |
         (greater != 0 ? FormulaNode::kLess : 0);
}

// All the numbers() that a vector like this one could hold.
NumberBounds domain_of(const Vector& vector) {
  if (vector.kind() == Vector::Kind::kIntegers) return {INT64_MIN, INT64_MAX};
  if (vector.kind() != Vector::Kind::kTimes) return {1 - kDecimalLimit, kDecimalLimit - 1};
  const std::int64_t per_day = vector.shape().counts_per_day();
  return {kFirstDay.time_since_epoch().count() * per_day, (kLastDay.time_since_epoch().count() + 1) * per_day - 1};
}

}  // namespace

struct ColumnEvaluator::NodeBuffers {
  Vector out;
  Vector spare;  // for a node that takes several steps
  Vector filled;

  // What numbers(), truths() and codes_for() made of the node's vector in this batch.
  Vector as_numbers;
  Vector as_truths;
  Vector as_codes;
  const Vector* numbers = nullptr;
  const Vector* truths = nullptr;
  std::optional<const Vector*> codes;
  DictionaryEncoder encoder;

  std::optional<OwnedValue> fixed;
  EntryResults entries;
  std::optional<kernels::ComparedNumbers> places;
  Vector::Meaning placed;  // the vectors that those are for
  std::optional<JsonProperty> property;
  JsonDocuments documents;
  Arena bytes;

  const kernels::ComparedNumbers& places_in(const Vector& vector, const std::function<int(Value)>& order_of) {
    if (places && placed == vector.meaning()) return *places;
    placed = vector.meaning();
    return places.emplace(domain_of(vector), [&](std::int64_t number) {
      std::array<char, 32> text{};
      if (vector.kind() == Vector::Kind::kIntegers) return order_of(Value::of_integer(number));
      if (vector.kind() != Vector::Kind::kTimes)
        return order_of(Value::of_real(real_of_decimal(number, vector.scale())));
      vector.shape().write(number, text.data());
      return order_of(Value::of_text({text.data(), vector.shape().text_size()}));
    });
  }
};

ColumnEvaluator::ColumnEvaluator(const Formulas& formulas, const NumberFormat& numbers, const TimeFormat& times,
                                 SlotVector slot, SqlCall sql_call, const IsBuiltIn& is_built_in)
    : formulas_(formulas),
      numbers_(numbers),
      slot_(std::move(slot)),
      call_(std::move(sql_call)),
      quiet_(std::make_unique<QuietEvaluator>(formulas, numbers, times, slot_,
                                              [this](const FormulaNode& node, Row arguments) {
                                                return call(static_cast<NodeId>(&node - &formulas_[0]), arguments);
                                              })),
      facts_(formulas.size()) {
  using enum FormulaNode::Kind;
  for (NodeId id = 0; id < facts_.size(); ++id) {
    const FormulaNode& node = formulas[id];
    NodeFacts& facts = facts_[id];
    if (node.kind == kSql) facts.operation = operation_in(node.text);
    facts.cost = node.kind == kSql && !facts.operation ? kCostly : (node.operands.empty() ? 0 : 1);
    if (const auto property = node.kind == kSql ? JsonProperty::of_call(formulas, node) : std::nullopt)
      facts.reads_json = facts.is_json_property = is_built_in(std::string(property->function()));
    if (node.kind == kSlot && node.role != FormulaNode::Role::kParameter) facts.slot = id;
    if (node.kind == kQuery || (node.kind == kSql && node.detail != 0)) facts.slot = kSeveralSlots;
    for (const NodeId operand : node.operands) {
      const NodeId read = facts_[operand].slot;
      if (read == kNoSlot) continue;
      facts.slot = facts.slot == kNoSlot || facts.slot == read ? read : kSeveralSlots;
      facts.cost = std::min(kCostly, facts.cost + facts_[operand].cost);
      facts.reads_json |= (node.kind != kSql || facts.operation) && facts_[operand].reads_json;
    }
  }
}

ColumnEvaluator::~ColumnEvaluator() = default;

void ColumnEvaluator::follow(ColumnEvaluator& leader) {
  if (!leader.shared_) leader.shared_ = std::make_shared<SharedResults>();
  shared_ = leader.shared_;
  call_ = nullptr;
}

std::optional<Value> ColumnEvaluator::call(NodeId id, Row arguments) {
  const std::optional<SqlOperation> operation = facts_[id].operation;
  if (const std::optional<Value> known = operation ? shortcut(*operation, arguments) : std::nullopt) return known;
  if (!facts_[id].is_json_property) return ask_sqlite(id, arguments);
  return buffers_of(id).property->find(arguments[0], [this, id](Row asked) { return ask_sqlite(id, asked); });
}

std::optional<Value> ColumnEvaluator::ask_sqlite(NodeId id, Row arguments) {
  std::optional<Value> result = shared_ ? shared_->find(id, arguments) : std::nullopt;
  if (result || !call_) return result;
  result = call_(formulas_[id], arguments);
  if (result && shared_) shared_->add(id, arguments, *result);
  return result;
}

ColumnEvaluator::NodeBuffers& ColumnEvaluator::buffers_of(NodeId node) {
  std::unique_ptr<NodeBuffers>& own = facts_[node].buffers;
  if (own) return *own;
  own = std::make_unique<NodeBuffers>();
  if (facts_[node].is_json_property) own->property = JsonProperty::of_call(formulas_, formulas_[node]);
  return *own;
}

void ColumnEvaluator::set_times(const TimeFormat& times) {
  quiet_->set_times(times);
  for (NodeFacts& facts : facts_)
    facts = {facts.slot, facts.cost, facts.operation, facts.is_json_property, facts.reads_json};
  buffered_ = 0;
}

// A list of thousands after IN must not take a column for each.
void ColumnEvaluator::update(NodeId node) {
  constexpr std::size_t kMostBuffered = 512;
  NodeFacts& facts = facts_[node];
  facts.batch = batch_;
  facts.vector = nullptr;
  if (rows_ == 0 || (!facts.buffers && buffered_ == kMostBuffered)) return;
  if (!facts.buffers) ++buffered_;
  NodeBuffers& own = buffers_of(node);
  own.numbers = own.truths = nullptr;
  own.codes.reset();
  facts.vector = compute(node, own);
}

const Vector* ColumnEvaluator::compute(NodeId id, NodeBuffers& own) {
  using enum FormulaNode::Kind;
  const FormulaNode& node = formulas_[id];
  if (facts_[id].slot == kNoSlot) {
    const std::optional<Value> value = fixed_value(id);
    return value ? repeated(*value, own) : nullptr;
  }
  if (node.kind == kSlot) {
    const Vector& cells = slot_(node.detail);
    if (cells.size() == rows_) return &cells;
    kernels::repeat(cells.value(0), rows_, own.out);
    return &own.out;
  }
  if (const Vector* cells = node.kind == kFilled ? if_none_is_blank(node.operands[0]) : nullptr) return cells;
  if (const Vector* codes = codes_for(id)) {
    const auto result_of = [&](Value entry) { return quiet_->try_cell(id, formulas_[facts_[id].slot].detail, entry); };
    return own.entries.evaluate(*codes, result_of, own.out) ? &own.out : nullptr;
  }
  if (const std::optional<kernels::RangeTest> test = range_test(id)) {
    kernels::compare(*test, own.out);
    return &own.out;
  }
  switch (node.kind) {
    case kNumber:
    case kNumberOrValue:
    case kFilled:
      return read(node, own);
    case kAdd:
    case kSubtract:
    case kMultiply:
    case kDivide:
      return arithmetic(node, own);
    case kCompare:
      return comparison(node, own);
    case kCompareTimes:
      return compare_times(id, own);
    case kNot:
    case kAnd:
    case kOr:
      return connective(node, own);
    case kCase:
      return choice(node, own);
    case kCoalesce:
      return first_filled(node, own);
    case kSql:
      return sql_operation(id, own);
    case kQuery:
      return nullptr;
    default:
      return row_by_row(id, own);
  }
}

std::optional<Value> ColumnEvaluator::fixed_value(NodeId node) {
  if (formulas_[node].kind == FormulaNode::Kind::kConstant) return formulas_[node].constant.get();
  std::optional<OwnedValue>& fixed = buffers_of(node).fixed;
  if (fixed) return fixed->get();
  const std::optional<Value> value = quiet_->try_row(node, 0);
  return value ? std::optional(fixed.emplace(*value).get()) : std::nullopt;
}

const Vector* ColumnEvaluator::repeated(Value value, NodeBuffers& own) const {
  if (own.spare.size() < rows_) kernels::repeat(value, rows_, own.spare);
  own.out.borrow(own.spare, 0, rows_);
  return &own.out;
}

// Most columns have no blank text, and looking for one costs far less than a result for each entry.
const Vector* ColumnEvaluator::if_none_is_blank(NodeId node) {
  if (formulas_[node].kind != FormulaNode::Kind::kSlot || !numbers_.missing_values.empty()) return nullptr;
  const Vector* cells = vector(node);
  if (cells == nullptr || cells->has_numbers()) return cells;
  return std::ranges::none_of(cells->values(), [](Value cell) { return cell.is_text() && cell.is_blank(); }) ? cells
                                                                                                             : nullptr;
}

// Of the one column that the node reads, if it has them or they are worth making.
const Vector* ColumnEvaluator::codes_for(NodeId node) {
  const NodeId slot = facts_[node].slot;
  const Vector* cells = slot == kSeveralSlots ? nullptr : vector(slot);
  if (cells == nullptr) return nullptr;
  const bool are_codes = cells->kind() == Vector::Kind::kCodes;
  if (facts_[node].reads_json)
    return are_codes && cells->dictionary().entries.size() <= kFewDocuments ? cells : nullptr;
  if (are_codes) return cells;
  const bool are_dates = cells->kind() == Vector::Kind::kTimes && cells->shape() == TimeShape{};
  const bool goes_by_rules = formulas_[node].kind == FormulaNode::Kind::kCompareTimes && quiet_->times().format().rules;
  const bool are_serials = cells->kind() == Vector::Kind::kSerials;  // which no kernel takes
  if (facts_[node].cost < kCostly && !are_serials && !(are_dates && goes_by_rules)) return nullptr;
  NodeBuffers& own = *facts_[slot].buffers;
  if (!own.codes) own.codes = own.encoder.encode(*cells, own.as_codes);
  return *own.codes;
}

const Vector* ColumnEvaluator::numbers(NodeId node) {
  const Vector* found = vector(node);
  if (found == nullptr || (found->kind() != Vector::Kind::kTagged && found->kind() != Vector::Kind::kCodes))
    return found;
  NodeBuffers& own = *facts_[node].buffers;
  if (own.numbers == nullptr) {
    const bool is_typed = !found->value(0).has_bytes() && narrow_numbers(found->values(), own.as_numbers);
    if (is_typed) own.as_numbers.set_values(found->values());
    own.numbers = is_typed ? &own.as_numbers : found;
  }
  return own.numbers;
}

const Vector* ColumnEvaluator::truths(NodeId node) {
  const Vector* found = vector(node);
  if (found == nullptr || kernels::is_exact(*found)) return found;
  NodeBuffers& own = *facts_[node].buffers;
  if (own.truths == nullptr) kernels::truths_of(found->values(), own.as_truths);
  return own.truths = &own.as_truths;
}

bool ColumnEvaluator::select(NodeId condition, std::vector<std::uint32_t>& rows) {
  const FormulaNode& node = formulas_[condition];
  const auto is_by_entries = [&](NodeId part) { return facts_[part].slot == kNoSlot || codes_for(part) != nullptr; };
  const bool by_parts = node.kind == FormulaNode::Kind::kAnd && !is_by_entries(condition);
  const std::span<const NodeId> parts = by_parts ? std::span(node.operands) : std::span(&std::as_const(condition), 1);
  std::vector<kernels::RangeTest> ranges;
  std::vector<const Vector*> others;
  for (const NodeId part : parts) {
    if (const auto test = is_by_entries(part) ? std::nullopt : range_test(part)) {
      ranges.push_back(*test);
    } else if (others.emplace_back(truths(part)) == nullptr) {
      return false;
    }
  }
  for (const kernels::RangeTest& test : ranges) kernels::select(test, rows);
  for (const Vector* other : others) kernels::select(*other, rows);
  return true;
}

const Vector* ColumnEvaluator::read(const FormulaNode& node, NodeBuffers& own) {
  const Vector* cells = vector(node.operands[0]);
  if (cells == nullptr) return nullptr;
  const bool is_typed = cells->has_numbers() || cells->kind() == Vector::Kind::kReals;
  const bool is_filling = node.kind == FormulaNode::Kind::kFilled;
  if (numbers_.missing_values.empty()) {
    if (is_typed && (is_filling || cells->own_type() != Type::kText)) return cells;
    if (cells->kind() == Vector::Kind::kNumerals && numbers_.decimal_mark != ',') {
      kernels::read_numerals(*cells, own.out);
      return &own.out;
    }
    const auto changes = [&](Value cell) { return is_filling ? cell.is_text() && cell.is_blank() : cell.has_bytes(); };
    if (std::ranges::none_of(cells->values(), changes)) return cells;
  }
  const Row values = cells->values();
  const std::span<Value> out = own.out.make_tagged(rows_);
  for (std::size_t row = 0; row < rows_; ++row) {
    const std::optional<Value> number = operations::read(node, values[row], numbers_);
    if (!number) return nullptr;
    out[row] = *number;
  }
  return &own.out;
}

const Vector* ColumnEvaluator::arithmetic(const FormulaNode& node, NodeBuffers& own) {
  const Vector* left = numbers(node.operands[0]);
  const Vector* right = left == nullptr ? nullptr : numbers(node.operands[1]);
  if (right == nullptr) return nullptr;
  if (kernels::arithmetic(node.kind, *left, *right, own.out)) return &own.out;
  try {
    std::ranges::transform(left->values(), right->values(), own.out.make_tagged(rows_).begin(),
                           [kind = node.kind](Value a, Value b) { return operations::arithmetic(kind, a, b); });
  } catch (const Error&) {
    return nullptr;
  }
  return &own.out;
}

std::optional<kernels::RangeTest> ColumnEvaluator::range_test(NodeId id) {
  const FormulaNode& node = formulas_[id];
  if (node.kind != FormulaNode::Kind::kCompare && node.kind != FormulaNode::Kind::kCompareTimes) return std::nullopt;
  const std::size_t side = facts_[node.operands[0]].slot == kNoSlot ? 1 : 0;
  if (facts_[node.operands[1 - side]].slot != kNoSlot) return std::nullopt;
  return node.kind == FormulaNode::Kind::kCompare ? range_of_numbers(id, side) : range_of_times(id, side);
}

std::optional<kernels::RangeTest> ColumnEvaluator::range_of_numbers(NodeId id, std::size_t side) {
  const FormulaNode& node = formulas_[id];
  const std::size_t other = 1 - side;
  const Vector* cells = numbers(node.operands[side]);
  std::optional<Value> fixed = fixed_value(node.operands[other]);
  if (cells == nullptr || !fixed || !cells->has_numbers()) return std::nullopt;
  const bool is_identity = (node.detail & FormulaNode::kNullsCompare) != 0;
  const Value for_null = is_identity ? operations::outcome(node, fixed->is_null() ? 0 : (side == 0 ? -1 : 1)) : Value{};
  if (cells->own_type() != Type::kText) {
    if (fixed->is_text())
      fixed = facts_[node.operands[2 + other]].slot == kNoSlot ? fixed_value(node.operands[2 + other]) : std::nullopt;
  } else if (fixed->is_number()) {
    const Vector* read = is_identity ? nullptr : numbers(node.operands[2 + side]);
    if (read == nullptr || !kernels::is_exact(*read)) return std::nullopt;
    cells = read;
  } else if (!fixed->is_null() && (cells->kind() != Vector::Kind::kTimes || !numbers_.missing_values.empty())) {
    return std::nullopt;
  }
  if (!fixed || (fixed->is_null() && !is_identity)) return std::nullopt;
  const auto order_of = [&](Value cell) { return compare(cell, *fixed, node.collation.value_or(Collation::kBinary)); };
  return kernels::RangeTest(*cells, buffers_of(id).places_in(*cells, order_of),
                            side == 0 ? node.detail : mirrored(node.detail), for_null);
}

const Vector* ColumnEvaluator::comparison(const FormulaNode& node, NodeBuffers& own) {
  const std::array sides{numbers(node.operands[0]), numbers(node.operands[1])};
  if (sides[0] == nullptr || sides[1] == nullptr) return nullptr;
  const bool may_be_missing = sides[0]->kind() == Vector::Kind::kTimes && !numbers_.missing_values.empty();
  if (!may_be_missing && kernels::compare(*sides[0], *sides[1], node.detail, own.out)) return &own.out;
  const std::array cells{sides[0]->values(), sides[1]->values()};
  const std::span<Value> out = own.out.make_tagged(rows_);
  bool gave_up = false;
  for (std::size_t row = 0; row < rows_; ++row) {
    out[row] = operations::comparison(node, numbers_, [&](std::size_t operand) {
      if (operand < cells.size()) return cells[operand][row];
      const Vector* read = vector(node.operands[operand]);
      gave_up |= read == nullptr;
      return read == nullptr ? Value{} : read->values()[row];
    });
  }
  return gave_up ? nullptr : &own.out;
}

// Where no rule bears on how times are read, later text is a later time.
std::optional<kernels::RangeTest> ColumnEvaluator::range_of_times(NodeId id, std::size_t side) {
  const FormulaNode& node = formulas_[id];
  const FormulaNode& varying = formulas_[node.operands[side]];
  const FormulaNode& other = formulas_[node.operands[1 - side]];
  const TimeComparer& times = quiet_->times();
  if (!is_fixed(other) || is_fixed(varying) || times.format().rules || times.counts_time()) return std::nullopt;
  const Vector* cells = vector(varying.operands[0]);
  const std::optional<Value> value = fixed_value(other.operands[0]);
  if (cells == nullptr || cells->kind() != Vector::Kind::kTimes || !value) return std::nullopt;
  const ComparedTime fixed = times.read(other, *value);
  if (fixed.kind != ComparedTime::Kind::kTime || (node.detail & FormulaNode::kNullsCompare) != 0 ||
      !TimeComparer::applies(node, side == 0 ? nullptr : &fixed, side == 0 ? &fixed : nullptr))
    return std::nullopt;
  const auto order_of = [&](Value cell) {
    const auto is = [&](std::size_t outcome) {
      const FormulaNode test{.kind = node.kind, .detail = outcome};
      return operations::is_true(TimeComparer::compare(test, false, times.read(varying, cell), true, fixed).truth);
    };
    return is(FormulaNode::kLess) ? -1 : (is(FormulaNode::kGreater) ? 1 : 0);
  };
  return kernels::RangeTest(*cells, buffers_of(id).places_in(*cells, order_of),
                            side == 0 ? node.detail : mirrored(node.detail), {});
}

const Vector* ColumnEvaluator::compare_times(NodeId id, NodeBuffers& own) {
  const FormulaNode& node = formulas_[id];
  const TimeComparer& times = quiet_->times();
  std::array<std::optional<ComparedTime>, 2> fixed;
  std::array<const Vector*, 2> cells{};
  for (std::size_t side = 0; side < 2; ++side) {
    const FormulaNode& time = formulas_[node.operands[side]];
    cells[side] = numbers(time.operands[0]);
    if (cells[side] == nullptr) return nullptr;
    if (is_fixed(time)) fixed[side] = times.read(time, cells[side]->value(0));
  }
  const auto is_number = [](const Vector* side) {
    return kernels::is_exact(*side) || side->kind() == Vector::Kind::kReals;
  };
  const auto is_filled_number = [&](const Vector* side) { return is_number(side) && side->types() == nullptr; };
  if (!TimeComparer::applies(node, fixed[0] ? &*fixed[0] : nullptr, fixed[1] ? &*fixed[1] : nullptr) ||
      (times.counts_time() && std::ranges::all_of(cells, is_filled_number))) {
    return vector(node.operands[2]);
  }
  if (!times.format().rules && !times.counts_time() && cells[0]->kind() == Vector::Kind::kTimes &&
      kernels::compare(*cells[0], *cells[1], node.detail, own.out))
    return &own.out;
  return row_by_row(id, own);
}

// Each step reads the vector of the one before, so they take turns to write.
const Vector* ColumnEvaluator::connective(const FormulaNode& node, NodeBuffers& own) {
  const Vector* so_far = truths(node.operands[0]);
  if (so_far == nullptr) return nullptr;
  if (node.kind == FormulaNode::Kind::kNot) {
    kernels::negate(*so_far, own.out);
    return &own.out;
  }
  for (const NodeId operand : std::span(node.operands).subspan(node.operands.size() > 1 ? 1 : 0)) {
    const Vector* next = truths(operand);
    if (next == nullptr) return nullptr;
    Vector& out = so_far == &own.out ? own.spare : own.out;
    kernels::connect(*so_far, *next, node.kind == FormulaNode::Kind::kOr, out);
    so_far = &out;
  }
  return so_far;
}

// From the last branch to the first, so that the first one that holds is what remains.
const Vector* ColumnEvaluator::choice(const FormulaNode& node, NodeBuffers& own) {
  const Vector* otherwise = numbers(node.operands.back());
  for (std::size_t end = node.operands.size() - 1; otherwise != nullptr && end > 0; end -= 2) {
    const Vector* conditions = truths(node.operands[end - 2]);
    const Vector* then = numbers(node.operands[end - 1]);
    if (conditions == nullptr || then == nullptr) return nullptr;
    Vector& out = otherwise == &own.out ? own.spare : own.out;
    kernels::choose(*conditions, *then, *otherwise, out);
    otherwise = &out;
  }
  return otherwise;
}

const Vector* ColumnEvaluator::first_filled(const FormulaNode& node, NodeBuffers& own) {
  const Vector* otherwise = numbers(node.operands.back());
  for (std::size_t end = node.operands.size() - 1; otherwise != nullptr && end > 0; --end) {
    const Vector* then = numbers(node.operands[end - 1]);
    if (then == nullptr) return nullptr;
    Vector& out = otherwise == &own.out ? own.spare : own.out;
    kernels::are_filled(*then, own.filled);
    kernels::choose(own.filled, *then, *otherwise, out);
    otherwise = &out;
  }
  return otherwise;
}

// An operation raises no error, so it does no harm on rows that do not count.
const Vector* ColumnEvaluator::sql_operation(NodeId id, NodeBuffers& own) {
  const FormulaNode& node = formulas_[id];
  const std::optional<SqlOperation> operation = facts_[id].operation;
  if (!operation) return json_property(id, own);
  const std::array operands{numbers(node.operands.front()), numbers(node.operands.back())};
  if (operands[0] == nullptr || operands[1] == nullptr) return nullptr;
  if (shortcut(*operation, std::span(operands).first(node.operands.size()), own.out)) return &own.out;
  own.bytes.clear();
  const std::span<Value> out = own.out.make_tagged(rows_);
  for (std::size_t row = 0; row < rows_; ++row) {
    const std::array both{operands[0]->value(row), operands[1]->value(row)};
    const Row cells = Row(both).first(node.operands.size());
    const std::optional<Value> result = call(id, cells);
    if (!result) return nullptr;
    out[row] = own.bytes.keep(*result);
  }
  return &own.out;
}

const Vector* ColumnEvaluator::json_property(NodeId id, NodeBuffers& own) {
  const FormulaNode& node = formulas_[id];
  const Vector* documents = own.property ? vector(node.operands[0]) : nullptr;
  if (documents == nullptr) return nullptr;
  const Row found = buffers_of(node.operands[0]).documents.find(own.property->path(), documents->values(), batch_);
  const JsonProperty::AskSqlite ask = [this, id](Row arguments) { return ask_sqlite(id, arguments); };
  const std::span<Value> values = own.spare.make_tagged(rows_);
  own.bytes.clear();
  for (std::size_t row = 0; row < rows_; ++row) {
    values[row] = found[row];
    if (found[row].type() != Type::kBlob) continue;
    const std::optional<Value> settled = own.property->settle(documents->value(row), found[row], ask);
    if (!settled) return nullptr;
    values[row] = own.bytes.keep(*settled);
  }
  if (narrow_numbers(own.spare.values(), own.out)) return &own.out;
  return own.encoder.encode(own.spare, own.out) != nullptr ? &own.out : &own.spare;
}

// For what has no kernel. It would call SQLite for rows that do not count, so it leaves such formulas alone.
const Vector* ColumnEvaluator::row_by_row(NodeId id, NodeBuffers& own) {
  if (formulas_.any_within(id, [](const FormulaNode& part) { return part.kind == FormulaNode::Kind::kSql; }))
    return nullptr;
  own.bytes.clear();
  const std::span<Value> out = own.out.make_tagged(rows_);
  for (std::size_t row = 0; row < rows_; ++row) {
    const std::optional<Value> value = quiet_->try_row(id, row);
    if (!value) return nullptr;
    out[row] = own.bytes.keep(*value);
  }
  return &own.out;
}

}  // namespace almanac
