// One column of a batch. Whatever its kind, it stands for a list of SQL values, and no result may depend on the kind:
// a kernel takes the kinds that it has a quick way for, and values() for the others.
#pragma once

#include <array>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "values/arena.h"
#include "values/value.h"
#include "vector/dictionary.h"
#include "vector/serial_shape.h"
#include "vector/time_shape.h"

namespace almanac {

// Numbers of rows, in any order, and any of them more than once.
using SelectionVector = std::span<const std::uint32_t>;

// Makes the selection that of all rows below `count`.
void select_all(std::size_t count, std::vector<std::uint32_t>& rows);

// It has no branch, since the processor cannot foresee which rows a filter leaves out.
template <class Keeps>
void keep_rows_if(std::vector<std::uint32_t>& rows, const Keeps& keeps) {
  std::uint32_t* out = rows.data();
  for (const std::uint32_t row : rows) {
    *out = row;
    out += keeps(row) ? 1 : 0;
  }
  rows.resize(static_cast<std::size_t>(out - rows.data()));
}

// Writes table[code] for each code, and returns the greatest of those.
std::uint32_t look_up(std::span<const std::uint32_t> table, std::span<const Code> codes, std::span<std::uint32_t> out);

// No number is outside these, though none need be at them.
struct NumberBounds {
  std::int64_t least = 0;
  std::int64_t greatest = 0;
};

inline constexpr int kMostScale = 6;
inline constexpr std::array<std::int64_t, kMostScale + 1> kPowersOfTen{1, 10, 100, 1000, 10'000, 100'000, 1'000'000};
inline constexpr std::int64_t kDecimalLimit = 1'000'000'000'000'000;

class Vector {
 public:
  enum class Kind : std::uint8_t {
    kTagged,    // values()
    kIntegers,  // numbers()
    kDecimals,  // numbers(), each nearer zero than kDecimalLimit. One stands for the real nearest n / 10^scale()
    kNumerals,  // the same, but each stands for text such as -12.50, with no more places than it needs or
                // least_places()
    kReals,     // reals(), of which none is NaN
    kTimes,     // numbers(), which stand for text as shape() writes it
    kSerials,   // numbers(), which stand for text as serial_shape() writes it
    kCodes,     // codes() into dictionary()
  };

  // What numbers() stand for. Two vectors with the same have the same value for a number.
  struct Meaning {
    Kind kind = Kind::kTagged;
    int scale = 0;
    int least_places = 0;
    TimeShape time = {};
    SerialShape serial = {};
    bool operator==(const Meaning&) const = default;
  };

  Vector() = default;
  Vector(Vector&&) = default;
  Vector& operator=(Vector&&) = default;

  Kind kind() const { return meaning_.kind; }
  std::size_t size() const { return size_; }
  bool has_numbers() const { return kind() != Kind::kTagged && kind() != Kind::kReals && kind() != Kind::kCodes; }

  // Of any kind: they are made when first asked for, and last until the vector is set again.
  Row values() const {
    if (values_ == nullptr) make_values();
    return {values_, size_};
  }
  // One of them, without making the others.
  Value value(std::size_t row) const {
    if (values_ != nullptr) return values_[row];
    return kind() == Kind::kCodes ? dictionary_.entries[codes()[row]] : typed_value(row);
  }

  // A row that is NULL has a number or a real too, which means nothing but obeys the kind's rules and the bounds.
  std::span<const std::int64_t> numbers() const { return data<std::int64_t>(has_numbers()); }
  std::span<const double> reals() const { return data<double>(kind() == Kind::kReals); }
  std::span<const Code> codes() const { return data<Code>(kind() == Kind::kCodes); }
  // The validity of numbers() and reals(): each row's type, or null if all have own_type(). The only others are kNull,
  // and kInteger for a whole decimal, as a NUMERIC column holds 5 beside 5.25.
  const Type* types() const { return types_; }
  Type own_type() const {
    if (kind() == Kind::kTimes || kind() == Kind::kNumerals || kind() == Kind::kSerials) return Type::kText;
    return kind() == Kind::kIntegers ? Type::kInteger : Type::kReal;
  }
  bool is_null_number(std::size_t row) const { return types_ != nullptr && types_[row] == Type::kNull; }
  const Meaning& meaning() const { return meaning_; }
  int scale() const { return meaning_.scale; }  // 0 for integers
  int least_places() const { return meaning_.least_places; }
  TimeShape shape() const { return meaning_.time; }
  const SerialShape& serial_shape() const { return meaning_.serial; }
  const DictionaryView& dictionary() const { return dictionary_; }
  // Of numbers(). They are found when first asked for, unless set_bounds() gave them.
  NumberBounds bounds() const;

  // Each of these sets the vector to memory of its own, which the caller then fills. No row is NULL.
  std::span<Value> make_tagged(std::size_t size);  // the bytes stay the caller's
  std::span<std::int64_t> make_integers(std::size_t size);
  std::span<std::int64_t> make_decimals(std::size_t size, int scale);
  std::span<std::int64_t> make_numerals(std::size_t size, int scale, int least_places);
  std::span<double> make_reals(std::size_t size);
  std::span<std::int64_t> make_times(std::size_t size, TimeShape shape);
  std::span<std::int64_t> make_serials(std::size_t size, const SerialShape& shape);
  std::span<Code> make_codes(std::size_t size, DictionaryView dictionary);
  // These may follow. The types start as own_type().
  std::span<Type> make_types();
  void set_bounds(NumberBounds bounds) { bounds_ = bounds; }
  // For a maker that has the values already. They must stay as they are while this vector is used.
  void set_values(Row values) { values_ = values.data(); }
  // For a maker whose dictionary grew while it wrote the codes.
  void set_dictionary(DictionaryView dictionary) { dictionary_ = std::move(dictionary); }

  // These copy nothing, so their source must stay as it is while this vector is used.
  void borrow(Row values);
  void borrow(const Vector& source) { borrow(source, 0, source.size()); }
  void borrow(const Vector& source, std::size_t begin, std::size_t size);
  // The chosen rows of another vector, in its kind. The bytes of tagged values stay the source's.
  void gather(const Vector& source, SelectionVector rows);
  // All its rows, to outlast it. The bytes of tagged values go to `bytes`.
  void copy(const Vector& source, Arena& bytes);

 private:
  template <class T>
  std::span<const T> data([[maybe_unused]] bool is_of_kind) const {
    assert(is_of_kind);
    return {static_cast<const T*>(data_), size_};
  }
  template <class T>
  std::span<T> make(Kind kind, std::size_t size, std::vector<T>& buffer);
  void reset(Kind kind, std::size_t size);
  void describe_as(const Vector& source);
  void make_values() const;
  Value typed_value(std::size_t row) const;
  Value text_value(std::size_t row) const;

  Meaning meaning_;
  std::size_t size_ = 0;
  const void* data_ = nullptr;
  const Type* types_ = nullptr;
  DictionaryView dictionary_;
  mutable std::optional<NumberBounds> bounds_;
  mutable const Value* values_ = nullptr;

  std::vector<std::int64_t> own_numbers_;
  std::vector<double> own_reals_;
  std::vector<Code> own_codes_;
  std::vector<Type> own_types_;
  mutable std::vector<Value> own_values_;
  mutable std::vector<char> own_text_;
};

inline constexpr std::size_t kLongestNumeral = 24;
// Returns the size of what it wrote.
std::size_t write_numeral(std::int64_t number, int scale, int least_places, char* out);

// The real that a decimal stands for.
inline double real_of_decimal(std::int64_t number, int scale) {
  return static_cast<double>(number) / static_cast<double>(kPowersOfTen[scale]);
}

}  // namespace almanac
