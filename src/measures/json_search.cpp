#include "measures/json_search.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "measures/sql_operations.h"
#include "values/text.h"
#include "vector/vector.h"

namespace almanac {
namespace {

// Each step takes where it starts and returns where it ends, or null for what it does not vouch for.
class PropertySearch {
 public:
  PropertySearch(const char* end, std::span<const JsonPath> paths, std::span<Value> found)
      : end_(end), paths_(paths), found_(found) {}

  bool run(const char* at) {
    at = mark(at, '{');
    if (at != nullptr) at = object(at, (PathSet{1} << paths_.size()) - 1, 0);
    return at != nullptr && after_space(at) == end_;
  }

 private:
  using PathSet = std::uint64_t;
  static constexpr std::size_t kDeepest = 32;

  char peek(const char* at) const { return at != end_ ? *at : '\0'; }
  const char* after_space(const char* at) const {
    while (peek(at) <= ' ' && (peek(at) == ' ' || peek(at) == '\n' || peek(at) == '\t' || peek(at) == '\r')) ++at;
    return at;
  }
  [[gnu::always_inline]] const char* mark(const char* at, char wanted) const {
    if (peek(at) != wanted) at = after_space(at);
    return peek(at) == wanted ? at + 1 : nullptr;
  }
  const char* word(const char* at, std::string_view wanted) const {
    return std::string_view(at, end_).starts_with(wanted) ? at + wanted.size() : nullptr;
  }
  const char* digits(const char* at) const {
    const char* start = at;
    while (is_digit(peek(at))) ++at;
    return at != start ? at : nullptr;
  }

  // Up to the next quote, backslash or control character, eight bytes at a time.
  [[gnu::always_inline]] const char* plain_text(const char* at) const {
    constexpr std::uint64_t kOnes = 0x0101010101010101;
    for (; std::endian::native == std::endian::little && end_ - at >= 8; at += 8) {
      std::uint64_t eight = 0;
      std::memcpy(&eight, at, sizeof eight);
      const auto below = [](std::uint64_t bytes, std::uint64_t limit) { return (bytes - kOnes * limit) & ~bytes; };
      const std::uint64_t stops =
          (below(eight ^ kOnes * '"', 1) | below(eight ^ kOnes * '\\', 1) | below(eight, ' ')) & kOnes * 0x80;
      if (stops != 0) return at + std::countr_zero(stops) / 8;
    }
    while (peek(at) != '"' && peek(at) != '\\' && static_cast<unsigned char>(peek(at)) >= ' ') ++at;
    return at;
  }

  // The rest of a string, from where plain_text() has stopped.
  const char* escaped_text(const char* at) const {
    const auto is_hex = [](char c) { return is_digit(c) || (to_lower(c) >= 'a' && to_lower(c) <= 'f'); };
    for (; peek(at) != '"'; at = plain_text(at + 2)) {
      if (peek(at) != '\\' || at + 1 == end_) return nullptr;
      const bool is_known = at[1] == 'u' ? end_ - at >= 6 && std::all_of(at + 2, at + 6, is_hex)
                                         : std::string_view("\"\\/bfnrt").find(at[1]) != std::string_view::npos;
      if (!is_known) return nullptr;
    }
    return at + 1;
  }

  [[gnu::always_inline]] const char* number(const char* start, Value& found) const {
    constexpr std::ptrdiff_t kMostDigits = 18;
    const char* const first = start + (peek(start) == '-' ? 1 : 0);
    const char* at = first;
    std::uint64_t size = 0;
    for (; is_digit(peek(at)); ++at) size = size * 10 + static_cast<std::uint64_t>(*at - '0');
    const char* const whole_end = at;
    if (at == first || (*first == '0' && at - first > 1)) return nullptr;
    if (peek(at) == '.') {
      for (++at; is_digit(peek(at)); ++at) size = size * 10 + static_cast<std::uint64_t>(*at - '0');
      if (at == whole_end + 1) return nullptr;
    }
    const char* const digits_end = at;
    if (peek(at) == 'e' || peek(at) == 'E') at = digits(at + (peek(at + 1) == '+' || peek(at + 1) == '-' ? 2 : 1));
    if (at == nullptr) return nullptr;
    found = Value::of_blob({start, at});
    if (at != digits_end || at - first > kMostDigits || (size == 0 && first != start)) return at;
    const std::int64_t number = static_cast<std::int64_t>(size) * (first != start ? -1 : 1);
    if (at == whole_end) {
      found = Value::of_integer(number);
    } else if (const auto places = static_cast<int>(at - whole_end - 1);
               places <= kSurePlaces && static_cast<std::size_t>(at - first) <= kSureDigits) {
      found = Value::of_real(real_of_decimal(number, places));
    }
    return at;
  }

  // `inner` are the paths that go on into it.
  [[gnu::always_inline]] const char* value(const char* at, PathSet inner, std::size_t depth, Value& found) {
    at = after_space(at);
    found = Value::of_blob({});
    switch (peek(at)) {
      case '"': {
        const char* stop = plain_text(at + 1);
        if (peek(stop) != '"') return escaped_text(stop);
        found = Value::of_text({at + 1, stop});
        return stop + 1;
      }
      case '{':
        return depth < kDeepest ? object(at + 1, inner, depth + 1) : nullptr;
      case '[':
        return depth < kDeepest ? array(at + 1, depth + 1) : nullptr;
      case 'n':
        found = {};
        return word(at, "null");
      case 't':
      case 'f':
        found = Value::of_integer(*at == 't' ? 1 : 0);
        return word(at, *at == 't' ? "true" : "false");
      default:
        return number(at, found);
    }
  }

  // These two start after the bracket.
  const char* array(const char* at, std::size_t depth) {
    if (const char* end = mark(at, ']')) return end;
    for (Value ignored; (at = value(at, 0, depth, ignored)) != nullptr; ++at) {
      at = after_space(at);
      if (peek(at) != ',') return mark(at, ']');
    }
    return nullptr;
  }

  const char* object(const char* at, PathSet paths, std::size_t depth) {
    if (const char* end = mark(at, '}')) return end;
    for (PathSet seen = 0;; ++at) {
      const char* name = mark(at, '"');
      if (name == nullptr || peek(at = plain_text(name)) != '"') return nullptr;
      const auto [ending, inner] = paths_through({name, at}, paths, depth);
      if (((ending | inner) & seen) != 0 || (at = mark(at + 1, ':')) == nullptr) return nullptr;
      seen |= ending | inner;
      Value found;
      if ((at = value(at, inner, depth, found)) == nullptr) return nullptr;
      for (PathSet left = ending; left != 0; left &= left - 1) found_[std::countr_zero(left)] = found;
      at = after_space(at);
      if (peek(at) != ',') return mark(at, '}');
    }
  }

  struct PathsThrough {
    PathSet ending = 0;
    PathSet inner = 0;
  };
  [[gnu::always_inline]] PathsThrough paths_through(std::string_view member, PathSet among, std::size_t depth) const {
    PathsThrough through;
    for (; among != 0; among &= among - 1) {
      const JsonPath& path = paths_[std::countr_zero(among)];
      if (!std::ranges::equal(member, path[depth], [](char a, char b) { return a == b; })) continue;
      const PathSet own = among & ~(among - 1);
      through.ending |= path.size() == depth + 1 ? own : 0;
      through.inner |= path.size() == depth + 1 ? 0 : own;
    }
    return through;
  }

  const char* end_;
  std::span<const JsonPath> paths_;
  std::span<Value> found_;
};

}  // namespace

void search_json(Value document, std::span<const JsonPath> paths, std::span<Value> found) {
  assert(paths.size() <= kMostJsonPaths && found.size() == paths.size());
  for (Value& each : found) each = {};
  if (document.is_null()) return;
  const std::string_view text = document.is_text() ? document.bytes() : std::string_view();
  if (!PropertySearch(text.data() + text.size(), paths, found).run(text.data()))
    std::ranges::fill(found, Value::of_blob({}));
}

}  // namespace almanac
