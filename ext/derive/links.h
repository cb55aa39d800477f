// How definitions hang together: which tables each reads, and which must run before which.
#pragma once

#include <optional>
#include <vector>

#include "derive/derived_series.h"

namespace almanac::derive {

// The tables whose rows reach `table` as readings, through any views and operators. Another derive_series is listed
// with its output, and is not looked behind.
std::vector<Origin> tables_behind(const DerivedSeries& table);

// Is `origin` the input itself?
bool reads_directly(const DerivedSeries& table, const Origin& origin);

// Does `to`, which reads the table that `from` writes to, take in the rows of `from`?
bool shares_series(const Definition& from, const Definition& to);

// Every definition on a connection.
class Links {
 public:
  enum class Link : std::uint8_t {
    kNone,
    kPossible,  // a view or query over a table that the other writes to, which may choose other rows
    kIndirect,
    kDirect,  // its rows, as they are, are readings
  };
  struct Node {
    SeriesPointer table;
    std::vector<Origin> behind;
  };

  explicit Links(Connection& connection);

  const std::vector<Node>& nodes() const { return nodes_; }
  // Throws if a definition could not be built, and so is not among nodes().
  void require_all() const;

  static Link link(const DerivedSeries& from, const Node& to);
  // All that is derived from `start`, or with none every node, sources first. Throws for a cycle.
  std::vector<const Node*> in_order(const DerivedSeries* start) const;

 private:
  std::vector<Node> nodes_;
  std::string problem_;
};

}  // namespace almanac::derive
