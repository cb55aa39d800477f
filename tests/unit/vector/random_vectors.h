// Columns of awkward values, each in any kind of vector that can hold it.
#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "vector/encoder.h"
#include "vector/narrowing.h"

namespace almanac {

// Tells apart what literal() does not: -0.0, and the last bit of a real.
inline std::string exactly(Value value) {
  return value.is_real() ? "real " + std::to_string(std::bit_cast<std::uint64_t>(value.real())) : literal(value);
}

inline bool narrow_any_serials(Row values, Vector& out) {
  const std::optional<SerialShape> shape = SerialShape::guess(values);
  return shape && narrow_serials(values, *shape, out);
}

class RandomColumn {
 public:
  explicit RandomColumn(std::mt19937& random) : random_(random), pool_(pools()[random() % pools().size()]) {
    if (random() % 2 == 0) pool_.emplace_back();
  }

  static const std::vector<std::vector<Value>>& pools() {
    const auto integers = [](std::initializer_list<std::int64_t> all) { return made(all, Value::of_integer); };
    const auto reals = [](std::initializer_list<double> all) { return made(all, Value::of_real); };
    const auto texts = [](std::initializer_list<std::string_view> all) { return made(all, Value::of_text); };
    static const std::vector<std::vector<Value>> all{
        integers({0, 1, 2, -3, 12}),
        integers({0, -1, 3'037'000'500, 999'999'999'999'999, INT64_MAX, INT64_MIN}),
        reals({0, 1, 0.1, -2.5, 19.99}),
        reals({0.000001, 0.0625, -7.12345, 2}),
        reals({999999999.999999, 12345678901.25, -99999999999999.9, 3}),
        reals({-0.0, 0.1 + 0.2, 1.0 / 3, 1e300, 2}),
        {Value::of_integer(5), Value::of_integer(0), Value::of_real(5.25), Value::of_real(5), Value::of_real(0.0001)},
        texts({"0", "1", "-3", "12"}),
        texts({"0.00", "1.50", "-2.25", "12.00"}),
        texts({"0", "1.5", "-2.25", "12"}),
        texts({"a", "A", "a ", "", " ", "n/a", "007", "1", "a text that is longer than sixteen bytes"}),
        texts({"C007", "C012", "C000", "C1234"}),
        texts({"u7 ", "u0 ", "u12 ", "U12 ", "u999999999999999999 "}),
        texts({"2024-02-29", "2024-03-01", "0001-01-01", "1969-12-31"}),
        texts({"2024-03-01 00:00:00", "2024-02-29 23:59:59", "1969-12-31 12:00:00"}),
        texts({"2024-03-01T00:00:00.000Z", "2024-03-01T00:00:00.001Z", "2024-02-29T23:59:59.999Z"}),
        {Value::of_integer(1), Value::of_real(1), Value::of_text("1"), Value::of_blob("1"),
         Value::of_text("2024-03-01")}};
    return all;
  }

  void fill(std::size_t rows, Vector& out) {
    values.resize(rows);
    for (Value& value : values) value = pool_[random_() % pool_.size()];
    const auto way = random_() % 4;
    const bool is_narrowed = way >= 2 && (narrow_numbers(values, typed_) || narrow_numerals(values, typed_) ||
                                          narrow_times(values, typed_) || narrow_any_serials(values, typed_));
    if (!is_narrowed) typed_.borrow(values);
    const Vector* codes = way % 2 == 1 ? encoder_.encode(typed_, codes_) : nullptr;
    out.borrow(codes != nullptr ? *codes : typed_);
  }

  std::vector<Value> values;

 private:
  template <class T, class Make>
  static std::vector<Value> made(std::initializer_list<T> all, Make make) {
    std::vector<Value> pool;
    for (const T item : all) pool.push_back(make(item));
    return pool;
  }

  std::mt19937& random_;
  std::vector<Value> pool_;
  DictionaryEncoder encoder_;
  Vector typed_;
  Vector codes_;
};

}  // namespace almanac
