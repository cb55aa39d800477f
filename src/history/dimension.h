// A slowly changing dimension: its columns and its rules.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "intervals/interval.h"
#include "values/fields.h"
#include "values/sort_order.h"
#include "values/time.h"
#include "values/value.h"

namespace almanac::history {

// kUpdatedAt is for a time column under no type: a version keeps the value of the row that opened it.
enum class AttributeRole : std::uint8_t { kBusinessKey, kType0, kType1, kType2, kUpdatedAt };

struct Attribute {
  std::string name;
  AttributeRole role;
  Collation collation = Collation::kBinary;
  Affinity affinity = Affinity::kNone;
  bool real = false;  // the numeric affinity is REAL
};

// Positions among a dimension's attributes.
using AttributeList = std::vector<std::size_t>;

// A row of the dimension holds a value per attribute.
struct Dimension {
  std::vector<Attribute> attributes;
  AttributeList key, type0, type1, type2;
  AttributeList key_by_name;  // an order that a new definition cannot change
  AttributeList own_time;     // the attribute with the role kUpdatedAt, if there is one

  std::vector<SortTerm> order;  // of the rows that one load has for a key and a time

  bool close_absent = false;    // deletes=close
  bool marks_deleted = false;   // deleted=column
  bool backdate_first = false;  // the first version of each key is valid from the beginning
  bool timed_rows = false;      // each row brings its own time
  bool snapshots = false;       // and the rows of one time are a full export
  bool partial_rows = false;    // a NULL in a row means "unchanged"
  bool local_times = false;     // a time without an offset is not in UTC
  DateOrder date_order = DateOrder::kUnknown;
  TimeEncoding encoding = TimeEncoding::kText;

  void add(Attribute attribute);

  // Can a later load take a row away, or leave its values out, so that the one before it gives the type 1 values, or
  // the one after it those of type 0?
  bool rows_can_go() const { return marks_deleted || snapshots || partial_rows || (close_absent && !timed_rows); }

  // Bytes that are equal exactly when two rows have one business key. They lie in `encoder`.
  std::string_view identity(Row row, FieldEncoder& encoder) const;

  std::vector<std::string> key_names() const;
  // "source = 'erp', number = 7"
  std::string describe_key(Row row) const;
  // So that it means the same when it is given to a load.
  std::string describe_time(Instant instant) const;
};

// Values are the same when hash_fields says so.
inline bool agree(Row a, Row b, std::span<const std::size_t> columns) {
  return std::ranges::all_of(columns, [&](std::size_t i) { return same_field(a[i], b[i]); });
}

inline void copy_columns(Row from, std::span<Value> to, std::span<const std::size_t> columns) {
  for (const std::size_t i : columns) to[i] = from[i];
}

inline void fill_nulls(Row from, std::span<Value> to, std::span<const std::size_t> columns) {
  for (const std::size_t i : columns) to[i] = to[i].is_null() ? from[i] : to[i];
}

// Gives a row the values that it will have once stored, or it would differ from itself at the next load. A blank field
// of the business key becomes NULL.
class Conformer {
 public:
  explicit Conformer(const Dimension& dimension)
      : attributes_(dimension.attributes), row_(attributes_.size()), texts_(attributes_.size()) {}

  // Of the first values of `row`, one for each attribute. The result lasts as long as `row`, and until the next call.
  // Throws if the whole business key is blank.
  Row conform(Row row);

 private:
  const std::vector<Attribute>& attributes_;
  std::vector<Value> row_;
  std::vector<std::string> texts_;
};

// Is a cell of the column that `deleted` names true? Nothing if it is neither true nor false.
std::optional<bool> truth_of(Value cell);

}  // namespace almanac::history
