// An ordinary table as a column index sees it: rows in the order of a key, which is the rowid or the primary key.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "chunks/overlay.h"
#include "engine/catalog/catalog.h"
#include "engine/scan/scan_source.h"

namespace almanac {

// Columns are given in SQL: a quoted name, or a name of the rowid.
class KeyedTable {
 public:
  KeyedTable(sqlite::Database db, Origin origin);

  const Origin& origin() const { return origin_; }
  bool has_rowid() const { return order_.by_rowid; }
  // Empty where columns hide every name of the rowid.
  std::vector<std::string> key() const;
  // Throws if only SQLite can compare the keys.
  std::vector<KeyDirection> key_order() const;
  // SQL on a row: is its key ?1, ?2, ...?
  std::string has_key() const;

  // Throws if the authorizer would refuse one of these, or give NULL in its place.
  void require_readable(std::span<const std::string> columns) const;

  // Both give the rows that meet `condition`, which may be empty, in order.
  std::string select(std::span<const std::string> columns, const std::string& condition) const;
  void scan(const std::vector<std::string>& columns, const std::string& condition, bool typed,
            const ScanServices& services, const BatchSink& sink) const;
  // All rows, in order.
  std::unique_ptr<RowSource> pull(std::span<const std::string> columns, const ScanServices& services) const;

 private:
  ScanPlan plan(std::span<const std::string> columns, const std::string& condition) const;

  sqlite::Database db_;
  Origin origin_;
  catalog::TableOrder order_;
  Relation relation_;
};

}  // namespace almanac
