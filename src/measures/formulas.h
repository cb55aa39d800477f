// Expressions that are ready to evaluate: a graph of nodes in which equal parts are one node, and so are computed once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "values/value.h"

namespace almanac {

using NodeId = std::uint32_t;

struct FormulaNode {
  enum class Kind : std::uint8_t {
    kConstant,
    kSlot,           // a value that the caller supplies
    kNumber,         // the operand read as a number; `text` names it in warnings and errors
    kNumberOrValue,  // the number where it reads as one; NULL for a blank
    kFilled,         // NULL for a blank
    kIsoTime,        // the operand, which `text` names; a time in another spelling is written as SQLite reads it
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kCompare,       // two operands; then for each, what it is when it is text and the other a number; then, with
                    // kNumerals, the answer for two texts that may be times
    kCompareTimes,  // two kTime; then the kCompare that holds where they turn out to be no times
    kTime,          // has no value of its own: the operand as one side of a kCompareTimes, which `text` names
    kNot,
    kAnd,
    kOr,
    kCase,  // each condition and its result; then the result where none holds
    kCoalesce,
    kSql,    // the SQL in `text`, with a ? for each operand; `detail` sets apart a call that is not deterministic
    kQuery,  // the subquery with the number `detail`, which reads those of its operands that it needs
  };
  // The outcomes for which a comparison is true.
  static constexpr std::size_t kLess = 1, kEqual = 2, kGreater = 4;
  static constexpr std::size_t kNullsCompare = 8;  // as in IS
  static constexpr std::size_t kNumerals = 16;     // two texts that read as numbers compare as numbers
  static constexpr std::size_t kOfTimeColumn = 32;
  static constexpr std::size_t kIfTimes = 64;  // nothing says that the sides are times, so any other text is no error
  // Of a kTime.
  static constexpr std::size_t kFixed = 1;         // a literal or a parameter
  static constexpr std::size_t kInUtc = 2;         // whatever input_time_zone says
  static constexpr std::size_t kAmongPeriods = 4;  // only a whole date is a time, since 202405 may be a week
  static constexpr std::size_t kMayBeVersion = 8;  // such as 1.2.10
  // Of a kIsoTime.
  static constexpr std::size_t kByLocalClock = 16;  // where there is a time_zone
  static constexpr std::size_t kCountsTime = 32;    // a number is in the time_format
  // Of a kNumberOrValue.
  static constexpr std::size_t kKeepsCodes = 1;  // such as '007'

  // What a slot holds, where a comparison goes by that.
  enum class Role : std::uint8_t { kAnyValue, kParameter, kTimeColumn, kUtcTime, kPeriodColumn };

  Kind kind;
  std::vector<NodeId> operands = {};
  std::size_t detail = 0;  // the slot, or the bits of a comparison
  std::string text = {};
  OwnedValue constant = {};
  std::optional<Collation> collation = {};  // where it has one of its own
  bool is_number = false;                   // or NULL
  bool is_column = false;                   // a slot that holds the user's data
  Affinity affinity = Affinity::kNone;
  Role role = Role::kAnyValue;

  bool goes_by_zone() const {
    return kind == Kind::kCompareTimes || (kind == Kind::kIsoTime && (detail & kByLocalClock) != 0);
  }
};

class Formulas {
 public:
  NodeId add(FormulaNode node);
  NodeId constant(Value value);
  // The node read as a number, by almanac's rules. `label` names what is not a column.
  NodeId number(NodeId node, const std::string& label);
  // The node where `condition`, a number, is true; else NULL.
  NodeId only_if(NodeId condition, NodeId node);

  const FormulaNode& operator[](NodeId node) const { return nodes_[node]; }
  bool is_null(NodeId node) const {
    return nodes_[node].kind == FormulaNode::Kind::kConstant && nodes_[node].constant.get().is_null();
  }
  bool is_number_or_null(NodeId node) const { return nodes_[node].is_number || is_null(node); }
  std::size_t size() const { return nodes_.size(); }
  // The slots that the node reads, in order.
  std::vector<std::size_t> slots_of(NodeId node) const;
  // Is it, or one that it reads, a node for which test() holds?
  bool any_within(NodeId node, const std::function<bool(const FormulaNode&)>& test) const;

 private:
  std::vector<FormulaNode> nodes_;  // operands come before their users
  std::vector<int> depths_;
  std::map<std::string, NodeId> by_content_;
  std::map<NodeId, NodeId> as_numbers_;  // of nodes with branches
};

}  // namespace almanac
