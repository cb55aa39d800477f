// Small operations on text. Letter case is ASCII's, as in SQL names.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace almanac {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }
inline bool is_letter(char c) { return to_lower(c) >= 'a' && to_lower(c) <= 'z'; }

std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);
bool same_name(std::string_view a, std::string_view b);

// The bytes of the white space character that `text` starts with, or 0. No-break spaces count.
std::size_t leading_space(std::string_view text);
std::string_view trim(std::string_view text);
// Without the spaces at its end, which the collation RTRIM ignores.
inline std::string_view rtrim(std::string_view text) { return text.substr(0, text.find_last_not_of(' ') + 1); }

std::string join(std::span<const std::string> parts, std::string_view separator = ", ");

// `text` between two of `mark`, with each `mark` inside it doubled.
std::string enclose(std::string_view text, char mark);

// A name for generated SQL. Backquotes, since a double-quoted name that matches nothing silently becomes a string.
inline std::string quote(std::string_view name) { return enclose(name, '`'); }

// Copies a text with some of its parts replaced. Parts are views of it, and come in order.
class Splicer {
 public:
  explicit Splicer(std::string_view source) : rest_(source) {}

  void replace(std::string_view part, std::string_view replacement);
  std::string result() const { return done_ + std::string(rest_); }

 private:
  std::string done_;
  std::string_view rest_;
};

// "YTD Net Sales %" gives ytd_net_sales_pct.
std::string snake_case(std::string_view name);

// The advice for a name that is not among `valid`: "did you mean x?", or else the choices.
std::string suggest(std::string_view name, std::span<const std::string> valid);

}  // namespace almanac
