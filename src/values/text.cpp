#include "values/text.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <numeric>

namespace almanac {
namespace {

// No-break, thin and narrow no-break spaces, as spreadsheets write them, and the byte order mark.
constexpr std::array<std::string_view, 4> kWideSpaces{"\u00a0", "\u2009", "\u202f", "\ufeff"};

bool is_ascii_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

std::size_t trailing_space(std::string_view text) {
  if (text.empty() || static_cast<signed char>(text.back()) > ' ') return 0;
  if (is_ascii_space(text.back())) return 1;
  for (const std::string_view space : kWideSpaces) {
    if (text.ends_with(space)) return space.size();
  }
  return 0;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t replace = diagonal + (to_lower(c) == to_lower(b[j]) ? 0 : 1);
      diagonal = costs[j + 1];
      costs[j + 1] = std::min({replace, costs[j] + 1, diagonal + 1});
    }
  }
  return costs.back();
}

}  // namespace

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = to_lower(c);
  return lower;
}

std::string to_upper(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - ('a' - 'A')) : c;
  return upper;
}

bool same_name(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](char x, char y) { return to_lower(x) == to_lower(y); });
}

std::size_t leading_space(std::string_view text) {
  if (text.empty() || static_cast<signed char>(text.front()) > ' ') return 0;
  if (is_ascii_space(text.front())) return 1;
  for (const std::string_view space : kWideSpaces) {
    if (text.starts_with(space)) return space.size();
  }
  return 0;
}

std::string_view trim(std::string_view text) {
  while (const std::size_t size = leading_space(text)) text.remove_prefix(size);
  while (const std::size_t size = trailing_space(text)) text.remove_suffix(size);
  return text;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string joined;
  for (const std::string& part : parts) {
    if (&part != parts.data()) joined += separator;
    joined += part;
  }
  return joined;
}

std::string enclose(std::string_view text, char mark) {
  std::string enclosed(1, mark);
  for (const char c : text) enclosed.append(c == mark ? 2 : 1, c);
  return enclosed + mark;
}

void Splicer::replace(std::string_view part, std::string_view replacement) {
  assert(part.data() >= rest_.data() && part.data() + part.size() <= rest_.data() + rest_.size());
  const auto before = static_cast<std::size_t>(part.data() - rest_.data());
  done_.append(rest_.substr(0, before)).append(replacement);
  rest_.remove_prefix(before + part.size());
}

std::string snake_case(std::string_view name) {
  std::string snake;
  bool parted = false;
  for (const char c : name) {
    const bool in_word = is_letter(c) || is_digit(c) || c == '_' || static_cast<signed char>(c) < 0;
    if (!snake.empty() && (c == '%' || (in_word && parted))) snake += '_';
    if (c == '%') snake += "pct";
    if (in_word) snake += to_lower(c);
    parted = !in_word;
  }
  return snake;
}

std::string suggest(std::string_view name, std::span<const std::string> valid) {
  constexpr std::size_t kLongestCompared = 200;
  constexpr std::size_t kMostListed = 40;
  name = name.substr(0, kLongestCompared);
  const std::string* nearest = nullptr;
  std::size_t least = std::max<std::size_t>(2, name.size() / 2 + 1);
  for (const std::string& candidate : valid) {
    const std::size_t distance = edit_distance(name, trim(candidate).substr(0, kLongestCompared));
    if (distance >= least) continue;
    least = distance;
    nearest = &candidate;
  }
  if (nearest != nullptr)
    return "did you mean " + (trim(*nearest) == *nearest ? *nearest : enclose(*nearest, '"')) + "?";
  if (valid.empty()) return "there is none to choose from";
  return "choose from " + join(valid.first(std::min(valid.size(), kMostListed))) +
         (valid.size() > kMostListed ? ", ..." : "");
}

}  // namespace almanac
