// A subquery in the options of a series. It runs as the view <name>_subquery<n>, which holds a OneRowQuery.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "engine/formulas/option_compiler.h"

namespace almanac::derive {

struct SeriesSubquery {
  static constexpr const char* kSuffix = "subquery";
  static std::string suffix(std::size_t number) { return kSuffix + std::to_string(number + 1); }

  // An aggregate of the window's readings, which almanac computes. Its operand has the position of its first token.
  struct WindowCall {
    std::size_t first;
    std::size_t last;
    bool may_be_own;  // it has names that the subquery's own tables may have too
  };

  std::string option;
  std::string written;  // with d.datum_value for ?
  OneRowQuery::Steps steps;
  std::string sought = {};  // what stands before it, if it starts with IN
  OneRowQuery row = {};
  std::vector<WindowCall> calls = {};

  // The view's SELECT. SQLite is asked, through is_sound(), which calls are of the subquery's own tables.
  std::string select(const std::function<bool(const std::string&)>& is_sound) const;
};

// The last token of the call whose name is at `at`, with its FILTER; 0 if that is no call.
std::size_t end_of_call(Tokens tokens, std::size_t at);

}  // namespace almanac::derive
