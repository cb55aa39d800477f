#include "engine/aggregation/other_columns.h"

#include <algorithm>

#include "values/text.h"

namespace almanac {
namespace {

// "name:anything" in quotes stands for the column `name`, unless a column is called all that.
std::vector<std::size_t> annotated_columns(const Option* option, Input& input) {
  if (option == nullptr) return {};
  if (const std::optional<std::size_t> whole = option->is_quoted() ? input.find(option->text()) : std::nullopt) {
    return {*whole};
  }
  std::vector<std::size_t> columns;
  for (const std::string& name : option->names()) {
    const std::optional<std::size_t> whole = input.find(name);
    columns.push_back(whole ? *whole : input.column(trim(name.substr(0, name.find(':'))), option->name()));
    if (std::ranges::count(columns, columns.back()) > 1) option->fail("lists " + name + " twice; list it once");
  }
  return columns;
}

}  // namespace

OptionList other_column_options() {
  return {{.name = "other_columns",
           .help = "Columns that should have one value per group; a row that differs raises a warning",
           .alias = "info"},
          {"remove_other_columns", "Makes an other column of each input column that is not named here or elsewhere"}};
}

std::vector<std::size_t> other_columns(const Options& options, Input& input, std::span<const std::size_t> named) {
  std::vector<std::size_t> others = annotated_columns(options.find("other_columns"), input);
  const Option* remove = options.find("remove_other_columns");
  if (remove == nullptr) return others;
  const std::vector<std::size_t> removed = annotated_columns(remove, input);
  for (const std::size_t column : input.all_columns()) {
    const auto lists = [&](std::span<const std::size_t> list) { return std::ranges::count(list, column) > 0; };
    if (lists(removed) && lists(others)) remove->fail(input[column].name + " is in other_columns too; list it once");
    if (!lists(removed) && !lists(others) && !lists(named)) others.push_back(column);
  }
  return others;
}

OtherValues::OtherValues(const Input& input, std::span<const std::size_t> columns)
    : names_(input.names(columns)), collations_(input.collations(columns)), scratch_(columns.size()) {}

void OtherValues::get(std::uint32_t group, std::span<Value> out) const {
  if (group < first_.size()) {
    first_.get(group, out);
  } else {
    std::ranges::fill(out, Value{});
  }
}

void OtherValues::add(std::uint32_t group, Row values, Diagnostics& diagnostics, RowKey key) {
  if (names_.empty()) return;
  if (group >= first_.size()) {
    std::ranges::fill(scratch_, Value{});
    while (first_.size() < group) first_.add(scratch_);
    first_.add(values);
    return;
  }
  first_.get(group, scratch_);
  for (std::size_t i = 0; i < names_.size(); ++i) {
    if (differ(scratch_[i], values[i], collations_[i])) diagnostics.conflict(names_[i], scratch_[i], values[i], key);
  }
}

}  // namespace almanac
