// Each target feeds any bytes to a parser. It may be refused with an Error; anything else that goes wrong aborts.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace almanac::fuzz {

inline void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "Broken: %s\n", promise);
  std::abort();
}

void options(std::string_view input);
void times(std::string_view input);
void numbers(std::string_view input);
void key_json(std::string_view input);
void expressions(std::string_view input);
void pages(std::string_view input);
void chunks(std::string_view input);

// These go through SQL to the loaded extension.
void settings(std::string_view input);
void definitions(std::string_view input);
void load_extension();

}  // namespace almanac::fuzz
