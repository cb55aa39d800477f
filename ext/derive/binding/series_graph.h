// How definitions hang together: which tables each reads, and which must run before which.
#pragma once

#include <optional>
#include <vector>

#include "derive/binding/series_table.h"

namespace almanac::derive {

// The tables whose rows reach `table` as readings, through any views and operators. Another derive_series is listed
// with its output, and is not looked behind.
std::vector<Origin> tables_behind(const SeriesTable& table);
// The same for the first input of any operator.
std::vector<Origin> tables_behind(const Connection& connection, const Identity& reader);

// Can retention delete from it? It must be an ordinary table, or a derive_series that holds its own rows.
bool can_expire(Connection& connection, const Input& input);

// Is `origin` the input itself?
bool reads_directly(const SeriesTable& table, const Origin& origin);

// Does `to`, which reads the table that `from` writes to, take in the rows of `from`?
bool shares_series(const SeriesDefinition& from, const SeriesDefinition& to);

// Are the rows of `from`, as they are, readings of `to`?
bool feeds_directly(const SeriesTable& from, const SeriesTable& to);

// For each dimension of `to`, the position of the one with its name among those of `from`. Nothing if one is lacking.
std::optional<std::vector<std::size_t>> dimensions_in(const SeriesTable& from, const SeriesTable& to);

// Every definition on a connection.
class SeriesGraph {
 public:
  enum class SeriesLink : std::uint8_t {
    kNone,
    kPossible,  // a view or query over a table that the other writes to, which may choose other rows
    kIndirect,
    kDirect,  // its rows, as they are, are readings
  };
  struct SeriesNode {
    SeriesPointer table;
    std::vector<Origin> behind;
  };

  explicit SeriesGraph(Connection& connection) : connection_(connection) {}

  // They are looked up at the first call. Those that cannot be built are left out.
  const std::vector<SeriesNode>& nodes();
  // Throws if one was left out.
  void require_all();

  // Where the readings of `table` are derived rows, under their own times: how those are labelled. Throws if they are
  // of several definitions that disagree.
  std::optional<RowLabels> labels_read_by(const SeriesTable& table);

  static SeriesLink link(const SeriesTable& from, const SeriesNode& to);
  SeriesLink link(const SeriesTable& from, const SeriesTable& to);
  // All that is derived from `start`, or with none every node, sources first. Throws for a cycle.
  std::vector<const SeriesNode*> in_order(const SeriesTable* start);

 private:
  // Null if it was left out.
  const SeriesNode* node_of(const SeriesTable& table);

  Connection& connection_;
  std::optional<std::vector<SeriesNode>> nodes_;
  std::string problem_;
};

}  // namespace almanac::derive
