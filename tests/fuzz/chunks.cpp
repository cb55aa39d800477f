// The chunk decoder and the directory's. The input is values between commas, and after a bar the damage to their chunk:
// every two bytes name a place and its new value. It is also tried as a chunk itself, and as a directory.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "chunks/chunk.h"
#include "chunks/directory.h"
#include "targets.h"
#include "values/number.h"

namespace almanac::fuzz {
namespace {

// Text, but a number after '=' and a blob after '#'. They are repeated, so that there is room for exceptions.
std::vector<Value> values_in(std::string_view list) {
  std::vector<Value> values;
  for (std::size_t end = 0; end != std::string_view::npos; list.remove_prefix(std::min(end, list.size() - 1) + 1)) {
    end = list.find(',');
    const std::string_view item = list.substr(0, end);
    Value value = item.empty() ? Value{} : Value::of_text(item);
    if (item.starts_with('=')) value = with_numeric_affinity(Value::of_text(item.substr(1)));
    if (item.starts_with('#')) value = Value::of_blob(item.substr(1));
    values.insert(values.end(), values.empty() ? 40 : 1, value);
  }
  values.resize(std::min(values.size(), kMostChunkRows));
  return values;
}

std::string spelling_of(Row values) {
  std::string bytes;
  for (const Value value : values) {
    require(!value.is_real() || !std::isnan(value.real()), "no value is NaN");
    Serializer(bytes).value(value);
  }
  return bytes;
}

// Empty if it is refused.
std::string decoded(const std::string& bytes, std::size_t rows) {
  try {
    const Chunk chunk(bytes, rows);
    DecodingSpace space;
    Vector out;
    Vector picked;
    std::string all;
    for (std::size_t first = 0; first < rows; first += out.size()) {
      chunk.read(first, std::min(rows - first, 1 + 3 * first), out, space);
      all += spelling_of(out.values());
      const std::array last{static_cast<std::uint32_t>(out.size() - 1)};
      chunk.gather(first, out.size(), last, picked, space);
      require(spelling_of(picked.values()) == spelling_of(out.values().last(1)), "a chosen row is as in its stretch");
      if (!out.has_numbers()) continue;
      const auto [least, greatest] = std::ranges::minmax(out.numbers());
      require(least >= out.bounds().least && greatest <= out.bounds().greatest, "numbers keep to their bounds");
    }
    return all;
  } catch (const MalformedBytes&) {
    return {};
  }
}

void try_as_directory(std::string_view body) {
  try {
    const std::string once = Directory::deserialize(body).serialize();
    require(Directory::deserialize(once).serialize() == once, "a directory is read as it was written");
  } catch (const MalformedBytes&) {
    return;
  }
}

}  // namespace

void chunks(std::string_view input) {
  const std::size_t bar = std::min(input.find('|'), input.size());
  const std::vector<Value> values = values_in(input.substr(0, bar));
  std::string bytes = encode_chunk(values);
  require(decoded(bytes, values.size()) == spelling_of(values), "a chunk gives back its values");
  for (std::size_t at = bar + 1; at + 1 < input.size(); at += 2)
    bytes[static_cast<std::uint8_t>(input[at]) % bytes.size()] = input[at + 1];
  decoded(bytes, values.size());
  for (const std::size_t rows : {3, 1030}) decoded(std::string(input), rows);
  try_as_directory(input);
}

}  // namespace almanac::fuzz
