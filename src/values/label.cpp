#include "values/label.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "values/text.h"

namespace almanac {
namespace {

bool is_white_space(std::int32_t code_point) {
  constexpr std::int32_t kNextLine = 0x85;
  if (code_point < 0x80) return code_point == ' ' || (code_point >= '\t' && code_point <= '\r');
  const utf8proc_category_t category = utf8proc_category(code_point);
  return code_point == kNextLine || (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
}

// The zero width space, the word joiner and the byte order mark.
bool is_invisible_space(std::int32_t code_point) {
  return code_point == 0x200b || code_point == 0x2060 || code_point == 0xfeff;
}

}  // namespace

void LabelFolder::add(char byte) {
  if (std::exchange(spaced_, false)) folded_ += ' ';
  folded_ += byte;
}

// False if it is not UTF-8.
bool LabelFolder::decompose(std::string_view label) {
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
  code_points_.resize(label.size());
  for (;;) {
    const utf8proc_ssize_t room = std::ssize(code_points_);
    const utf8proc_ssize_t needed = utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(label.data()),
                                                       std::ssize(label), code_points_.data(), room, options);
    if (needed < 0) return false;
    code_points_.resize(static_cast<std::size_t>(needed));
    if (needed <= room) return true;
  }
}

std::string_view LabelFolder::fold(std::string_view label) {
  folded_.clear();
  spaced_ = false;
  if (std::ranges::all_of(label, [](char c) { return static_cast<signed char>(c) >= 0; }) || !decompose(label)) {
    for (const char c : label) is_white_space(static_cast<signed char>(c)) ? add_space() : add(to_lower(c));
    return folded_;
  }
  for (const std::int32_t code_point : code_points_) {
    if (is_white_space(code_point)) {
      add_space();
    } else if (!is_invisible_space(code_point)) {
      std::array<utf8proc_uint8_t, 4> bytes{};
      const auto size = static_cast<std::size_t>(utf8proc_encode_char(code_point, bytes.data()));
      for (const utf8proc_uint8_t byte : std::span(bytes).first(size)) add(static_cast<char>(byte));
    }
  }
  return folded_;
}

int compare_labels(std::string_view a, std::string_view b) {
  return std::clamp(LabelFolder().fold(a).compare(LabelFolder().fold(b)), -1, 1);
}

}  // namespace almanac
