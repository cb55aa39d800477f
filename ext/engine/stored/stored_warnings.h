// The warnings that an input's rows raised when its cells were made. They are kept by group, so that a read shows
// those of the groups that it asks for, and no others.
#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>

#include "engine/execution/diagnostics.h"
#include "engine/scan/row_spool.h"
#include "values/key.h"

namespace almanac {

// While rows are read.
class GroupFindings {
 public:
  // Before any row: goes on from what serialize() gave. Throws MalformedBytes.
  void resume(std::string_view serialized);
  // Of the group whose dimensions are spelled so.
  Findings& of(Row dimensions);
  // Empty where there are none.
  std::string serialize() const;

 private:
  Findings& of_key(std::string_view key);

  KeyTable keys_;
  std::deque<Findings> findings_;  // by key
  std::string key_;
};

// For a read.
class StoredWarnings {
 public:
  // Throws MalformedBytes.
  StoredWarnings(std::string_view serialized, std::size_t dimensions);

  // Raises those of the groups that the filter admits again, in their order. Throws an Error where only the rows can
  // tell which those are.
  void repeat(const RowFilter& filter, Diagnostics& diagnostics, InterruptCheck& interrupts);

 private:
  RowSpool groups_;  // the dimensions, and the serialized findings
};

}  // namespace almanac
