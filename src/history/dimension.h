// A slowly changing dimension: its columns, its rules, and what a load needs of the place where its versions lie.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "intervals/interval.h"
#include "values/time.h"
#include "values/value.h"

namespace almanac::history {

// kUpdatedAt is for a time column under no type: a version keeps the value of the row that opened it.
enum class Role : std::uint8_t { kBusinessKey, kType0, kType1, kType2, kUpdatedAt };

struct Attribute {
  std::string name;
  Role role;
  Collation collation = Collation::kBinary;
  Affinity affinity = Affinity::kNone;
  bool real = false;  // the numeric affinity is REAL
};

// A row of the dimension holds a value per attribute.
struct Dimension {
  std::vector<Attribute> attributes;
  bool close_deleted = false;
  bool backdate_first = false;
  bool timed_rows = false;  // each row brings its own time
  TimeEncoding encoding = TimeEncoding::kText;

  std::vector<std::size_t> with_role(Role role) const;
  std::vector<std::string> names(Role role) const;
  // "source = 'erp', number = 7"
  std::string describe_key(Row row) const;
};

// Gives a row the values that it will have once stored, or it would differ from itself at the next load. A blank field
// of the business key becomes NULL.
class Conformer {
 public:
  explicit Conformer(const Dimension& dimension)
      : attributes_(dimension.attributes), row_(attributes_.size()), texts_(attributes_.size()) {}

  // The result lasts as long as `row`, and until the next call. Throws if the whole business key is blank.
  Row conform(Row row);

 private:
  const std::vector<Attribute>& attributes_;
  std::vector<Value> row_;
  std::vector<std::string> texts_;
};

struct Version {
  std::int64_t key;
  Interval validity;
  Row values;
};

// An absent time is an open end.
class VersionStore {
 public:
  using Visit = std::function<void(const Version&)>;
  virtual ~VersionStore() = default;

  // The versions of that row's business key, oldest first.
  virtual void visit_versions(Row of_key, const Visit& visit) = 0;
  // Returns the new version's key.
  virtual std::int64_t add(Row values, std::optional<Time> from, std::optional<Time> to) = 0;
  virtual void close(std::int64_t version, Time at) = 0;
  // Writes the row's type 1 values into all versions of its business key.
  virtual void overwrite(Row values) = 0;
  // Notes a business key's newest version, in place of `former`, and the time of its last change.
  virtual void set_latest(std::optional<std::int64_t> former, std::int64_t version, Instant changed_at) = 0;
};

}  // namespace almanac::history
