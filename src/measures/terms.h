// The formulas of measures, and the terms that are their slots. A term is an aggregate with the context in which it is
// worked out. FILTER, AT and PER make a formula anew with other terms, so nothing that evaluates one knows of them:
//
//   (revenue / buyers) AT (ALL)   is   sum(amount) AT (ALL) / count(DISTINCT customer) AT (ALL)
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "aggregate/grouping_set.h"
#include "measures/aggregate_call.h"

namespace almanac {

// Where a term looks, from the group and the window of its row.
struct TermContext {
  GroupingMask lifted = 0;
  std::set<std::string> lifted_fields = {};  // those that are not grouped, and whose conditions it ignores
  std::vector<std::string> moves = {};       // the period types of its ATs, from the outermost in

  bool operator==(const TermContext&) const = default;
};

struct Term {
  enum class Kind : std::uint8_t {
    kCall,  // of an aggregate on the rows of an input
    kPer,   // of an aggregate on a formula's value for each key
    kKey,   // the key at hand of a PER around it
  };

  Kind kind;
  AggregateCall call = {};  // the arguments of a kPer are nodes of Terms::formulas()
  TermContext context = {};
  // Of a kPer: the terms that count a key's rows, in each input and window that the formula reads.
  std::vector<std::size_t> counts = {};
  std::string key = {};  // of a kKey, as CallKey::name

  // Of a kCall, once the definition is complete.
  std::size_t call_number = 0;
  std::size_t time_context = 0;
  std::optional<std::size_t> guard = {};  // a term that counts its rows, where it is NULL for none
};

// What a context does to the slots of a formula.
struct TermChange {
  std::function<void(Term&)> term;
  // What stands for any other slot, if not that slot.
  std::function<std::optional<NodeId>(std::size_t slot)> other = {};
};

class Terms {
 public:
  // The slots before `first_slot` are no terms.
  explicit Terms(std::size_t first_slot) : first_slot_(first_slot) {}

  Formulas& formulas() { return formulas_; }
  const Formulas& formulas() const { return formulas_; }
  Term& operator[](std::size_t term) { return terms_[term]; }
  const Term& operator[](std::size_t term) const { return terms_[term]; }
  std::size_t size() const { return terms_.size(); }
  std::size_t slot_of(std::size_t term) const { return first_slot_ + term; }
  std::optional<std::size_t> term_in(std::size_t slot) const {
    return slot < first_slot_ ? std::nullopt : std::optional(slot - first_slot_);
  }

  // Equal terms are one. Throws past the limit on their number.
  std::size_t add(Term term);
  NodeId changed(NodeId formula, const TermChange& change);
  // The slots that the formula reads, and those that its terms do, in order.
  std::set<std::size_t> slots_under(NodeId formula) const;
  // Those of them that are terms of kCall.
  std::vector<std::size_t> calls_under(NodeId formula) const;

 private:
  NodeId changed(NodeId node, const TermChange& change, std::map<NodeId, NodeId>& done);
  std::size_t changed_term(std::size_t number, const TermChange& change, std::map<NodeId, NodeId>& done);

  std::size_t first_slot_;
  Formulas formulas_;
  std::vector<Term> terms_;  // one comes after those that it reads
};

}  // namespace almanac
