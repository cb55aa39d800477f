// The rowids of one cursor, where the operator has none of its own.
//
// For OR and RIGHT JOIN, SQLite tells rows apart by rowid across requests, so a row's must not depend on the filter.
// A statement that names rowid needs more, since a program may come back with it in another statement. It gets
// positions in the whole result, at the price that no filter reaches the inputs.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "values/key.h"

namespace almanac {

class RowNumbers {
 public:
  // `binding` numbers the sets of arguments and parameters that the statement has used, from 0.
  void start_request(std::uint32_t binding) {
    ++request_;
    binding_ = binding;
  }
  std::uint32_t binding() const { return binding_; }

  // `position` counts from 0.
  std::int64_t by_position(std::int64_t position) const { return (std::int64_t{binding_} << 32) + position + 1; }

  // To be called once per row and request. Rows that are alike in all that the query sees, their `content`, pass the
  // same filters, so counting them in each request numbers them.
  std::int64_t by_content(std::string_view content) {
    const std::uint32_t id = contents_.insert(content).id;
    sightings_.resize(contents_.size());
    Sighting& sighting = sightings_[id];
    if (sighting.request != request_) sighting = {request_, 0};
    return (std::int64_t{sighting.count++} << 32) + id + 1;
  }

 private:
  struct Sighting {
    std::uint64_t request = 0;
    std::uint32_t count = 0;
  };
  KeyTable contents_;
  std::vector<Sighting> sightings_;
  std::uint64_t request_ = 0;
  std::uint32_t binding_ = 0;
};

// Positions for an operator whose filters change its result, so that there is no whole one to count in. The first
// result is counted from 0, and a row that comes again in a later one has the position that it had.
class FirstPositions {
 public:
  void start_result() { numbers_.start_request(0); }
  std::int64_t of(std::string_view content) {
    key_.clear();
    key_.add(Value::of_integer(numbers_.by_content(content)));
    return positions_.insert(key_.bytes()).id;
  }

 private:
  RowNumbers numbers_;
  KeyBuilder key_;
  KeyTable positions_;
};

}  // namespace almanac
