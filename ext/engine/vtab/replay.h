#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "engine/core/operator.h"
#include "values/row_store.h"

namespace almanac {

// Lets a stream that holds one row at a time be rewound, as a join does with its inner side, by remembering its rows
// while they take less than a few megabytes. Past that it forgets them, and rewinding is left to the stream.
class Replay : public RowStream {
 public:
  explicit Replay(std::unique_ptr<RowStream> stream) : stream_(std::move(stream)) {}

  bool next(std::span<Value> row) override;
  bool rewind() override;

 private:
  std::unique_ptr<RowStream> stream_;
  std::optional<RowStore> rows_{std::in_place};
  std::size_t bytes_ = 0;
  std::uint32_t next_ = 0;
};

}  // namespace almanac
