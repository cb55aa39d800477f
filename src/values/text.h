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

std::string join(std::span<const std::string> parts, std::string_view separator = ", ");

// `text` between two of `mark`, with each `mark` inside it doubled.
std::string enclose(std::string_view text, char mark);

// A name for generated SQL. Backquotes, since a double-quoted name that matches nothing silently becomes a string.
inline std::string quote(std::string_view name) { return enclose(name, '`'); }

// "YTD Net Sales %" gives ytd_net_sales_pct.
std::string snake_case(std::string_view name);

// The advice for a name that is not among `valid`: "did you mean x?", or else the choices.
std::string suggest(std::string_view name, std::span<const std::string> valid);

}  // namespace almanac
