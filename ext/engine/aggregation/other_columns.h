// Other columns: those that should be the same throughout a group, such as a product's description.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/catalog/input.h"
#include "engine/core/diagnostics.h"
#include "options/options.h"
#include "values/row_store.h"

namespace almanac {

// other_columns (alias info) and remove_other_columns.
OptionList other_column_options();

// The input columns that those options choose. `named` are the ones that the definition uses in other ways.
std::vector<std::size_t> other_columns(const Options& options, Input& input, std::span<const std::size_t> named);

// Do two values of an other column conflict? Blanks of any spelling are alike.
inline bool differ(Value a, Value b, Collation collation) {
  return compare(a, b, collation) != 0 && !(a.is_blank() && b.is_blank());
}

// Each group's first values of the other columns, against which its later rows are checked.
class OtherValues {
 public:
  OtherValues(const Input& input, std::span<const std::size_t> columns);

  // `values` has one value per column. Groups are numbered as they are first seen; one that is passed over, such as a
  // subtotal, has NULLs.
  void add(std::uint32_t group, Row values, Diagnostics& diagnostics, RowKey key);
  void get(std::uint32_t group, std::span<Value> out) const;
  void clear() { first_.clear(); }

 private:
  std::vector<std::string> names_;
  std::vector<Collation> collations_;
  RowStore first_;
  std::vector<Value> scratch_;
};

}  // namespace almanac
