// The one tokenizer, for options and for the SQL inside them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace almanac {

struct Token {
  enum class Kind : std::uint8_t {
    kWord,        // letters, digits, _ and $: names, keywords, and the pieces of numbers (1.5 is three tokens)
    kString,      // '...'
    kIdentifier,  // "...", `...` or [...]
    kSymbol,      // one character, or one of <= >= <> != == || -> ->> << >>
  };

  Kind kind;
  std::string_view text;  // as written, pointing into the source

  // Is it this symbol, or this bare word in any letter case?
  bool is(std::string_view word_or_symbol) const;
  // Without quotes.
  std::string unquoted() const;
};

using Tokens = std::span<const Token>;

// Drops white space and comments. Throws if a quote is not closed.
std::vector<Token> tokenize(std::string_view source);

// The source from the first token to the last.
std::string_view source_of(Tokens tokens);

// The position of the ) that closes the ( at `open`. Throws if there is none.
std::size_t closing_parenthesis(Tokens tokens, std::size_t open);

// Cuts at each `separator` outside parentheses. No tokens give no pieces.
std::vector<Tokens> split(Tokens tokens, std::string_view separator = ",");

// The user's SQL expression in parentheses, for use inside generated SQL. Throws unless it stays inside them.
std::string parenthesized(std::string_view expression);

}  // namespace almanac
