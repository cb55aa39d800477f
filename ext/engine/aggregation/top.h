// The option `top`.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "engine/catalog/schema.h"
#include "options/options.h"

namespace almanac {

OptionSpec top_option();

struct Top {
  Top(const Options& record, std::span<const Column> dimensions);

  std::size_t count;
  std::size_t dimension;
  std::optional<std::string> others;  // the label of the rest, which is left out without one
};

}  // namespace almanac
