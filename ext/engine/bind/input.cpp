#include "engine/bind/input.h"

#include <algorithm>

#include "values/text.h"

namespace almanac {

std::optional<std::size_t> Input::find(std::string_view name) {
  // A header that was saved with spaces around it, or after a byte order mark, answers to its bare name, and
  // from then on goes by it.
  for (const bool exact : {true, false}) {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      std::string& own = columns_[i].column.name;
      if (columns_[i].computed || (!exact && trim(name).empty())) continue;
      if (!(exact ? same_name(own, name) : same_name(trim(own), trim(name)))) continue;
      if (!exact) own = std::string(trim(own));
      columns_[i].used = true;
      return i;
    }
  }
  return std::nullopt;
}

std::size_t Input::column(std::string_view name, std::string_view option) {
  if (const std::optional<std::size_t> found = find(name)) return *found;
  const std::vector<std::string> known = names(all_columns());
  const bool unsplit = known.size() == 1 && known[0].find_first_of(",;\t|") != std::string::npos;
  throw Error(std::string(option) + ": " + (name_.empty() ? "the input" : name_) + " has no column " +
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
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (columns_[i].computed) continue;
    // Looking a padded header up by its bare name renames it, unless another column has that name.
    if (const std::string bare(trim(columns_[i].column.name)); !columns_[i].used && bare != columns_[i].column.name)
      find(bare);
    columns_[i].used = true;
    all.push_back(i);
  }
  return all;
}

std::size_t Input::computed(const Option& expression) {
  // A companion already has it, and it is the companion's text that runs.
  std::size_t seen = 0;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (!columns_[i].computed || seen++ < computed_) continue;
    ++computed_;
    return i;
  }
  columns_.push_back({.column = Column{.name = "almanac:computed" + std::to_string(++computed_)},
                      .expression = parenthesized(expression.text()),
                      .computed = true,
                      .used = true});
  return columns_.size() - 1;
}

void Input::restrict_to(const Option& condition) {
  condition_ += (condition_.empty() ? "" : " AND ") + parenthesized(condition.text());
}

std::vector<std::string> Input::names(std::span<const std::size_t> columns) const {
  std::vector<std::string> found;
  for (const std::size_t column : columns) found.push_back((*this)[column].name);
  return found;
}

std::vector<Collation> Input::collations(std::span<const std::size_t> columns) const {
  std::vector<Collation> found;
  for (const std::size_t column : columns) {
    const Column& compared = (*this)[column];
    if (!compared.foreign_collation.empty()) {
      throw Error(compared.name + " has the collation " + compared.foreign_collation +
                  ", which is not built in; normalise it in the input, or select it there with COLLATE BINARY");
    }
    found.push_back(compared.collation);
  }
  return found;
}

}  // namespace almanac
