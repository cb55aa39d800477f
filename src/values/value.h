// SQL values, and their order.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace almanac {

enum class Type : std::uint8_t { kNull, kInteger, kReal, kText, kBlob };
// SQLite's three, and the one of merge_labels, under which texts compare as LabelFolder folds them.
enum class Collation : std::uint8_t { kBinary, kNoCase, kRTrim, kLabel };

// Precondition: it is one of SQLite's.
std::string_view keyword(Collation collation);
enum class Affinity : std::uint8_t { kNone, kText, kNumeric };

// Of a declared type, by SQLite's rules.
Affinity affinity_of(std::string_view type);

// A value that does not own its bytes. Text is UTF-8. An accessor may be called only for its own type.
class Value {
 public:
  Value() = default;
  static Value of_integer(std::int64_t n) { return {Type::kInteger, 0, {.integer = n}}; }
  static Value of_real(double x) { return {Type::kReal, 0, {.real = x}}; }
  static Value of_text(std::string_view text) { return of_bytes(Type::kText, text); }
  static Value of_blob(std::string_view bytes) { return of_bytes(Type::kBlob, bytes); }
  static Value of_bytes(Type type, std::string_view bytes) { return {type, bytes.size(), {.bytes = bytes.data()}}; }

  Type type() const { return static_cast<Type>(head_); }
  bool is_null() const { return type() == Type::kNull; }
  bool is_integer() const { return type() == Type::kInteger; }
  bool is_real() const { return type() == Type::kReal; }
  bool is_number() const { return is_integer() || is_real(); }
  bool is_text() const { return type() == Type::kText; }
  bool has_bytes() const { return type() >= Type::kText; }
  // NULL, or text that is empty or only white space.
  bool is_blank() const { return is_null() || (is_text() && (size() == 0 || (may_be_space() && only_space()))); }

  std::int64_t integer() const { return payload_.integer; }
  double real() const { return payload_.real; }
  double number() const { return is_integer() ? static_cast<double>(integer()) : real(); }
  std::string_view bytes() const { return {payload_.bytes, size()}; }
  // Of the bytes; 0 for a value that has none.
  std::size_t size() const { return head_ >> 32; }

 private:
  union Payload {
    std::int64_t integer;
    double real;
    const char* bytes;
  };
  Value(Type type, std::uint64_t size, Payload payload)
      : head_(size << 32 | static_cast<std::uint8_t>(type)), payload_(payload) {}
  bool may_be_space() const { return static_cast<signed char>(payload_.bytes[0]) <= ' '; }
  bool only_space() const;

  // The size and the type share a word, since reading one word that was written in parts stalls the processor.
  std::uint64_t head_ = 0;
  Payload payload_{.integer = 0};
};

using Row = std::span<const Value>;

// A value with its own copy of the bytes. Assigning reuses the storage.
class OwnedValue {
 public:
  OwnedValue() = default;
  explicit OwnedValue(Value value) { assign(value); }

  void assign(Value value) {
    if (value.has_bytes()) bytes_.assign(value.bytes());
    value_ = value;
  }
  Value get() const { return value_.has_bytes() ? Value::of_bytes(value_.type(), bytes_) : value_; }

 private:
  Value value_;
  std::string bytes_;
};

// SQLite's ORDER BY in a UTF-8 database: NULL, numbers, text, blobs. Negative, zero or positive.
int compare(Value a, Value b, Collation collation = Collation::kBinary);

// The integer that equals `x`, where there is one.
bool whole_number(double x, std::int64_t& integer);

// The value as an SQL literal.
std::string literal(Value value);

// The value for a message: a literal, cut short if it is long.
std::string describe(Value value);

}  // namespace almanac
