#include "measures/terms.h"

#include <algorithm>
#include <utility>

#include "values/error.h"

namespace almanac {

std::size_t Terms::add(Term term) {
  constexpr std::size_t kMostTerms = 10'000;
  constexpr std::size_t kDeepest = 32;
  const auto known = std::ranges::find_if(terms_, [&](const Term& other) {
    return other.kind == term.kind && other.call.is_like(term.call) && other.context == term.context &&
           other.counts == term.counts && other.key == term.key;
  });
  if (known != terms_.end()) return static_cast<std::size_t>(known - terms_.begin());
  if (size() == kMostTerms) throw Error("the measures hold more than the limit of 10000 aggregates; use fewer");
  if (term.call.per.size() > kDeepest) throw Error("PER is nested past the limit of 32 deep; use fewer keys");
  terms_.push_back(std::move(term));
  return size() - 1;
}

NodeId Terms::changed(NodeId formula, const TermChange& change) {
  std::map<NodeId, NodeId> done;
  return changed(formula, change, done);
}

NodeId Terms::changed(NodeId node, const TermChange& change, std::map<NodeId, NodeId>& done) {
  if (const auto known = done.find(node); known != done.end()) return known->second;
  FormulaNode made = formulas_[node];
  for (NodeId& operand : made.operands) operand = changed(operand, change, done);
  if (made.kind != FormulaNode::Kind::kSlot) return done[node] = formulas_.add(std::move(made));
  const std::optional<std::size_t> term = term_in(made.detail);
  if (!term) return change.other ? change.other(made.detail).value_or(node) : node;
  made.detail = slot_of(changed_term(*term, change, done));
  return done[node] = formulas_.add(std::move(made));
}

std::size_t Terms::changed_term(std::size_t number, const TermChange& change, std::map<NodeId, NodeId>& done) {
  Term term = terms_[number];
  if (term.kind == Term::Kind::kKey) return number;
  if (term.kind == Term::Kind::kPer) {
    for (NodeId* node : {&term.call.argument, &term.call.value}) *node = changed(*node, change, done);
    if (term.call.key) term.call.key = changed(*term.call.key, change, done);
    for (std::size_t& count : term.counts) count = changed_term(count, change, done);
  }
  change.term(term);
  return add(std::move(term));
}

std::set<std::size_t> Terms::slots_under(NodeId formula) const {
  std::set<std::size_t> slots;
  for (std::vector<std::size_t> waiting = formulas_.slots_of(formula); !waiting.empty();) {
    const std::size_t slot = waiting.back();
    waiting.pop_back();
    const std::optional<std::size_t> term = term_in(slot);
    if (!slots.insert(slot).second || !term || terms_[*term].kind != Term::Kind::kPer) continue;
    for (const std::size_t inner : formulas_.slots_of(terms_[*term].call.value)) waiting.push_back(inner);
    for (const std::size_t count : terms_[*term].counts) waiting.push_back(slot_of(count));
  }
  return slots;
}

std::vector<std::size_t> Terms::calls_under(NodeId formula) const {
  std::vector<std::size_t> calls;
  for (const std::size_t slot : slots_under(formula)) {
    if (const auto term = term_in(slot); term && terms_[*term].kind == Term::Kind::kCall) calls.push_back(*term);
  }
  return calls;
}

}  // namespace almanac
