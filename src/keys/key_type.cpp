#include "keys/key_type.h"

#include <algorithm>

#include "values/error.h"
#include "values/fields.h"
#include "values/number.h"
#include "values/text.h"

namespace almanac {
namespace {

constexpr std::string_view kUuidPattern = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

bool is_uuid(std::string_view text) {
  return std::ranges::equal(text, kUuidPattern, [](char c, char wanted) {
    return wanted == '-' ? c == '-' : is_digit(c) || (c >= 'a' && c <= 'f');
  });
}

}  // namespace

std::string IntegerType::describe() const {
  return std::string(name) + " (" + std::to_string(least) + " to " + std::to_string(greatest) + ")";
}

bool KeyType::admits(Value key) const {
  if (is_guid()) return key.is_text() && is_uuid(key.bytes());
  return key.is_integer() && key.integer() >= integers.least && key.integer() <= integers.greatest;
}

OwnedValue KeyType::read(Value written) const {
  OwnedValue key(with_numeric_affinity(written));
  if (is_guid() && written.is_text()) {
    key.assign(Value::of_text(to_lower(trim(written.bytes()))));
  } else if (std::int64_t whole = 0; key.get().is_real() && whole_number(key.get().real(), whole)) {
    key.assign(Value::of_integer(whole));
  }
  if (admits(key.get())) return key;
  throw Error(describe(written) + " cannot be a key of this store; give " +
              (is_guid() ? "a UUID, as " + std::string(kUuidPattern) : "an integer that fits " + integers.describe()));
}

std::int64_t KeyType::after(std::optional<std::int64_t> previous) const {
  std::int64_t next = first;
  if (previous && (__builtin_add_overflow(*previous, increment, &next) || !admits(Value::of_integer(next)))) {
    throw Error("the keys of data_type " + integers.describe() + " have run out after " + std::to_string(*previous) +
                "; copy the store into one with room for more, and list the hidden column merged_into beside key, "
                "business_key and hash");
  }
  return next;
}

std::string uuid_v7(Instant now, std::array<char, 8> random) {
  const auto microseconds = static_cast<std::uint64_t>(now.time_since_epoch().count());
  const std::uint64_t head = microseconds / 1000 << 16 | 0x7000 | microseconds % 1000 * 4096 / 1000;
  random[0] = static_cast<char>(0x80 | (random[0] & 0x3f));
  std::string text;
  for (int shift = 56; shift >= 0; shift -= 8) append_hex(text, std::string(1, static_cast<char>(head >> shift)));
  append_hex(text, {random.data(), random.size()});
  for (const std::size_t dash : {8, 13, 18, 23}) text.insert(dash, 1, '-');
  return text;
}

}  // namespace almanac
