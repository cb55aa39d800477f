#include "engine/catalog/input.h"

#include <algorithm>
#include <cassert>

#include "values/text.h"

namespace almanac {

// A header that was saved with spaces around it, or after a byte order mark, answers to its bare name.
std::optional<std::size_t> Input::position_of(std::string_view name) const {
  for (const bool exact : {true, false}) {
    for (std::size_t i = 0; i < size(); ++i) {
      const std::string& own = (*this)[i].name;
      if (is_computed(i) || (!exact && trim(name).empty())) continue;
      if (exact ? same_name(own, name) : same_name(trim(own), trim(name))) return i;
    }
  }
  return std::nullopt;
}

std::optional<std::size_t> Input::find(std::string_view name) {
  const std::optional<std::size_t> found = position_of(name);
  if (!found) return std::nullopt;
  InputState::Slot& slot = state_.slots[*found];
  // From now on it goes by its bare name.
  if (!same_name(slot.column.name, name)) slot.column.name = std::string(trim(slot.column.name));
  slot.used = true;
  return found;
}

std::size_t Input::column(std::string_view name, std::string_view option) {
  if (const std::optional<std::size_t> found = find(name)) return *found;
  const std::vector<std::string> known = names(all_columns());
  const bool unsplit = known.size() == 1 && known[0].find_first_of(",;\t|") != std::string::npos;
  throw Error(std::string(option) + ": " + (state_.name.empty() ? "the input" : state_.name) + " has no column " +
              std::string(name) + "; " +
              (unsplit ? "its one column is " + known[0] + ", so import the file again with the right .separator"
                       : suggest(name, known)));
}

std::size_t Input::column(const Option& name) { return column(name.text(), name.name()); }

std::vector<std::size_t> Input::columns(const Option* names) {
  if (names == nullptr) return {};
  if (names->is_quoted()) {
    if (const std::optional<std::size_t> whole = find(names->text())) return {*whole};
  }
  std::vector<std::size_t> found;
  for (const std::string& name : names->names()) {
    found.push_back(column(name, names->name()));
    if (std::ranges::count(found, found.back()) > 1) names->fail("lists " + name + " twice; list it once");
  }
  return found;
}

std::vector<std::size_t> Input::all_columns() {
  std::vector<std::size_t> all;
  for (std::size_t i = 0; i < size(); ++i) {
    InputState::Slot& slot = state_.slots[i];
    if (slot.computed) continue;
    // Looking a padded header up by its bare name renames it, unless another column has that name.
    if (const std::string bare(trim(slot.column.name)); !slot.used && bare != slot.column.name) find(bare);
    slot.used = true;
    all.push_back(i);
  }
  return all;
}

// The alias holds the number of the call. Companions of the first release have a column for every call.
std::size_t Input::computed(std::string_view sql, std::string_view option) {
  InputState::Snippet expression{parenthesized(sql), std::string(option), size()};
  const std::string alias = "almanac:computed" + std::to_string(state_.expressions.size() + 1);
  const auto stored = std::ranges::find_if(
      state_.slots, [&](const InputState::Slot& slot) { return slot.computed && slot.column.name == alias; });
  const auto earlier = std::ranges::find(state_.expressions, expression.sql, &InputState::Snippet::sql);
  if (stored != state_.slots.end()) {
    expression.column = static_cast<std::size_t>(stored - state_.slots.begin());
  } else if (earlier != state_.expressions.end()) {
    expression.column = earlier->column;
  } else {
    state_.slots.push_back({.column = Column{.name = alias}, .source_name = {}, .computed = true, .used = true});
  }
  return state_.expressions.emplace_back(std::move(expression)).column;
}

void Input::settle(const InputState& complete) {
  assert(complete.slots.size() == size());
  for (std::size_t i = 0; i < size(); ++i) {
    if (is_computed(i)) state_.slots[i].column = complete.slots[i].column;
  }
  state_.relation = complete.relation;
  state_.query = complete.query;
  state_.problem = complete.problem;
  state_.view_is_needless = complete.view_is_needless;
}

std::vector<std::string> Input::names(std::span<const std::size_t> columns) const {
  std::vector<std::string> found;
  for (const std::size_t column : columns) found.push_back((*this)[column].name);
  return found;
}

Collation Input::collation(std::size_t column) const {
  const Column& compared = (*this)[column];
  if (compared.foreign_collation.empty()) return compared.collation;
  std::string what = compared.name;
  if (is_computed(column)) {
    const auto expression = std::ranges::find(state_.expressions, column, &InputState::Snippet::column);
    what = expression->option + ": " + expression->sql;
  }
  throw Error(what + " has the collation " + compared.foreign_collation +
              ", which is not built in; normalise it in the input, or select it there with COLLATE BINARY");
}

std::vector<Collation> Input::collations(std::span<const std::size_t> columns) const {
  std::vector<Collation> found;
  for (const std::size_t column : columns) found.push_back(collation(column));
  return found;
}

}  // namespace almanac
