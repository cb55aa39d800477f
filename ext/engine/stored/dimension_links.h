// The joins that lead from an input's main table to its dimension tables, and so which rows of the main table a change
// to one of those may affect.
//
// The log gives the old and the present values of the columns that the input uses. Where they are the same, nothing has
// happened. A new row matters only if its key was named and missing, and those few keys are kept. For any other change
// the rows that name its key are looked for, link by link.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/core/operator.h"
#include "engine/query/flat_query.h"
#include "engine/stored/input_record.h"
#include "engine/stored/work_limit.h"
#include "engine/tracking/subscription.h"

namespace almanac {

class DimensionLinks {
 public:
  // `columns` are those of the input that are read, and `dependencies` the input's own. There are no links unless the
  // input can be taken apart.
  DimensionLinks(const Operator& report, const Input& input, const std::vector<std::size_t>& columns,
                 const Origin& main, const Dependencies& dependencies);

  // With `in_order`, the result depends on the order of the input's rows.
  std::vector<FollowedTable> followed_tables(bool in_order) const;
  // Call it before the input is read.
  std::vector<LinkRecord> start_records() const;

  struct SearchLimit {
    WorkLimit& work;
    std::int64_t main_rows;
    bool is_refresh;  // then the records are brought up to date too, with note_missing_keys()
  };
  // Their rowids, in any order. Throws an Error if they are too many to look for.
  std::vector<std::int64_t> affected_rows(const PendingChanges& pending, std::vector<LinkRecord>& records,
                                          const SearchLimit& limit) const;
  // Of the rows that have changed, and those of the main table that lie above `floor`.
  void note_missing_keys(const PendingChanges& pending, std::optional<std::int64_t> floor,
                         std::vector<LinkRecord>& records) const;

 private:
  // Two columns that must be equal.
  struct LinkedColumns {
    std::size_t naming;
    std::size_t key;
    Collation collation;
  };
  // A row of `table` counts for a row of `naming` only if all the pairs are equal. Both are positions in tables_.
  struct DimensionLink {
    std::size_t naming;
    std::size_t table;
    std::vector<LinkedColumns> pairs;
    std::vector<std::string> used;  // the key's columns, and the others that the input reads
  };
  using Keys = std::vector<std::string>;  // each is its serialized values

  void link_all(const FlatQuery& query, std::span<const Origin> left_out, std::span<const NodeId> read);
  bool is_linked_throughout(const Origin& table, const Dependencies& dependencies) const;
  void link(const FlatQuery& query, std::size_t table, std::size_t naming, std::span<const NodeId> read);
  std::string signature_of(const DimensionLink& link) const;
  std::vector<std::string> key_columns(const DimensionLink& link) const;
  static std::int64_t checksum_of_key(const DimensionLink& link, Row key);
  bool converts_key(const DimensionLink& link, const LinkedColumns& pair) const;
  bool is_on_primary_key(const DimensionLink& link) const;
  bool has_unique_keys(const DimensionLink& link) const;
  void add_missing_keys(const DimensionLink& link, const std::string& condition, Row parameters,
                        LinkRecord& record) const;
  Keys changed_keys(const DimensionLink& link, const RowChanges& changes, LinkRecord& record) const;
  void for_each_condition(const DimensionLink& link, const Keys& keys,
                          const std::function<void(const std::string&, Row)>& visit) const;

  const Operator& report_;
  sqlite::Database db_;
  std::vector<QueryTable> tables_;
  std::size_t main_ = 0;
  std::vector<DimensionLink> links_;  // each after the one that leads to its naming table
};

}  // namespace almanac
