// The option time_pattern: strptime's conversions, read by Hinnant's date.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "values/written_time.h"

namespace almanac {

class TimePattern {
 public:
  // Throws for a conversion that is unknown, and for a pattern that does not fix a month, a day or a time of one.
  explicit TimePattern(std::string_view pattern);

  const std::string& text() const { return text_; }
  bool has_only_digits() const { return digits_ > 0; }
  bool has_short_year() const { return has("yD"); }

  // All of `text` must fit. A month has the precision of one.
  std::optional<WrittenTime> read(std::string_view text, int first_year) const;

 private:
  bool has(std::string_view conversions) const { return conversions_.find_first_of(conversions) != std::string::npos; }
  bool has_day() const { return has("dejFDuwVUW"); }
  void require_whole() const;
  std::optional<WrittenTime> read_as(const std::string& form, const std::string& text, int first_year) const;

  std::string text_;
  std::string conversions_;         // their letters
  std::vector<std::string> forms_;  // as the library takes the pattern: one for each way to write an offset
  std::size_t digits_ = 0;          // of a time, where the pattern has nothing but digits
};

}  // namespace almanac
