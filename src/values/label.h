// Labels that people take for one: they differ only in letter case, Unicode form, width or spacing.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace almanac {

// Gives such labels the same text: their compatibility decomposition (NFKD) with its case folded, without white space
// at the ends, and with one plain space for each run of it inside. Folding a folded label changes nothing. In text that
// is not UTF-8, only the ASCII letters and spaces are folded.
class LabelFolder {
 public:
  // The result lasts until the next call.
  std::string_view fold(std::string_view label);

 private:
  bool decompose(std::string_view label);
  void add_space() { spaced_ = !folded_.empty(); }
  void add(char byte);

  std::string folded_;
  bool spaced_ = false;  // a space is due before the next character
  std::vector<std::int32_t> code_points_;
};

// The order of their folded texts: -1, 0 or 1.
int compare_labels(std::string_view a, std::string_view b);

}  // namespace almanac
