#include "vector/vector.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace almanac {
namespace {

template <class T>
void gather_rows(const T* from, SelectionVector rows, std::span<T> out) {
  for (std::size_t i = 0; i < rows.size(); ++i) out[i] = from[rows[i]];
}

// It never shrinks, so that sizes which come and go clear no memory.
template <class T>
std::span<T> room_in(std::vector<T>& buffer, std::size_t size) {
  if (buffer.size() < size) buffer.resize(size);
  return {buffer.data(), size};
}

}  // namespace

std::size_t write_numeral(std::int64_t number, int scale, int least_places, char* out) {
  char* end = out;
  if (number < 0) *end++ = '-';
  end = std::to_chars(end, out + kLongestNumeral, std::abs(number) / kPowersOfTen[scale]).ptr;
  std::int64_t fraction = std::abs(number) % kPowersOfTen[scale];
  for (int place = 0; place < least_places || fraction != 0; ++place) {
    if (place == 0) *end++ = '.';
    *end++ = static_cast<char>('0' + fraction / kPowersOfTen[scale - place - 1]);
    fraction %= kPowersOfTen[scale - place - 1];
  }
  return static_cast<std::size_t>(end - out);
}

void select_all(std::size_t count, std::vector<std::uint32_t>& rows) {
  rows.resize(count);
  std::iota(rows.begin(), rows.end(), 0);
}

std::uint32_t look_up(std::span<const std::uint32_t> table, std::span<const Code> codes, std::span<std::uint32_t> out) {
  std::uint32_t greatest = 0;
  for (std::size_t i = 0; i < codes.size(); ++i) greatest = std::max(greatest, out[i] = table[codes[i]]);
  return greatest;
}

// Each row's text has a place of its own.
Value Vector::text_value(std::size_t row) const {
  const auto place = [&](std::size_t room) { return room_in(own_text_, size_ * room).data() + row * room; };
  if (kind() == Kind::kSerials) {
    char* text = place(serial_shape().longest_text());
    return Value::of_text({text, serial_shape().write(numbers()[row], text)});
  }
  if (kind() == Kind::kNumerals) {
    char* text = place(kLongestNumeral);
    return Value::of_text({text, write_numeral(numbers()[row], scale(), least_places(), text)});
  }
  const std::size_t size = shape().text_size();
  char* text = place(size);
  shape().write(numbers()[row], text);
  return Value::of_text({text, size});
}

Value Vector::typed_value(std::size_t row) const {
  const Type type = types_ != nullptr ? types_[row] : own_type();
  if (type == Type::kNull) return {};
  if (type == Type::kText) return text_value(row);
  if (kind() == Kind::kReals) return Value::of_real(reals()[row]);
  if (kind() == Kind::kIntegers) return Value::of_integer(numbers()[row]);
  const double real = real_of_decimal(numbers()[row], scale());
  return type == Type::kInteger ? Value::of_integer(static_cast<std::int64_t>(real)) : Value::of_real(real);
}

void Vector::make_values() const {
  const std::span<Value> out = room_in(own_values_, size_);
  if (kind() == Kind::kCodes) {
    gather_rows(dictionary_.entries.data(), codes(), out);
  } else if (kind() == Kind::kIntegers && types_ == nullptr) {
    std::ranges::transform(numbers(), out.begin(), Value::of_integer);
  } else if (kind() == Kind::kReals && types_ == nullptr) {
    std::ranges::transform(reals(), out.begin(), Value::of_real);
  } else {
    for (std::size_t row = 0; row < size_; ++row) out[row] = typed_value(row);
  }
  values_ = out.data();
}

NumberBounds Vector::bounds() const {
  if (bounds_) return *bounds_;
  NumberBounds found;
  if (size_ > 0) found = {numbers()[0], numbers()[0]};
  for (const std::int64_t number : numbers()) found = {std::min(found.least, number), std::max(found.greatest, number)};
  return *(bounds_ = found);
}

void Vector::reset(Kind kind, std::size_t size) {
  meaning_ = {kind};
  size_ = size;
  data_ = values_ = nullptr;
  types_ = nullptr;
  bounds_.reset();
  if (kind != Kind::kCodes) dictionary_ = {};
}

template <class T>
std::span<T> Vector::make(Kind kind, std::size_t size, std::vector<T>& buffer) {
  const std::span<T> out = room_in(buffer, size);
  reset(kind, size);
  data_ = out.data();
  return out;
}

std::span<Value> Vector::make_tagged(std::size_t size) {
  const std::span<Value> out = make(Kind::kTagged, size, own_values_);
  values_ = out.data();
  return out;
}

std::span<std::int64_t> Vector::make_integers(std::size_t size) { return make(Kind::kIntegers, size, own_numbers_); }
std::span<double> Vector::make_reals(std::size_t size) { return make(Kind::kReals, size, own_reals_); }

std::span<std::int64_t> Vector::make_decimals(std::size_t size, int scale) {
  assert(scale >= 0 && scale <= kMostScale);
  const std::span<std::int64_t> out = make(Kind::kDecimals, size, own_numbers_);
  meaning_.scale = scale;
  return out;
}

std::span<std::int64_t> Vector::make_numerals(std::size_t size, int scale, int least_places) {
  assert(least_places >= 0 && least_places <= scale);
  const std::span<std::int64_t> out = make_decimals(size, scale);
  meaning_ = {Kind::kNumerals, scale, least_places};
  return out;
}

std::span<std::int64_t> Vector::make_times(std::size_t size, TimeShape shape) {
  const std::span<std::int64_t> out = make(Kind::kTimes, size, own_numbers_);
  meaning_.time = shape;
  return out;
}

std::span<std::int64_t> Vector::make_serials(std::size_t size, const SerialShape& shape) {
  const std::span<std::int64_t> out = make(Kind::kSerials, size, own_numbers_);
  meaning_.serial = shape;
  return out;
}

std::span<Code> Vector::make_codes(std::size_t size, DictionaryView dictionary) {
  dictionary_ = std::move(dictionary);
  return make(Kind::kCodes, size, own_codes_);
}

std::span<Type> Vector::make_types() {
  assert(has_numbers() || kind() == Kind::kReals);
  const std::span<Type> out = room_in(own_types_, size_);
  std::ranges::fill(out, own_type());
  types_ = out.data();
  return out;
}

void Vector::describe_as(const Vector& source) {
  assert(&source != this);
  meaning_ = source.meaning_;
  bounds_ = source.bounds_;
  dictionary_ = source.dictionary_;
}

void Vector::borrow(Row values) {
  reset(Kind::kTagged, values.size());
  values_ = values.data();
}

void Vector::borrow(const Vector& source, std::size_t begin, std::size_t size) {
  assert(begin + size <= source.size_);
  if (source.kind() == Kind::kTagged) return borrow(source.values().subspan(begin, size));
  reset(source.kind(), size);
  describe_as(source);
  data_ = static_cast<const char*>(source.data_) + begin * (kind() == Kind::kCodes ? sizeof(Code) : sizeof(double));
  if (source.types_ != nullptr) types_ = source.types_ + begin;
  if (source.values_ != nullptr) values_ = source.values_ + begin;
}

void Vector::copy(const Vector& source, Arena& bytes) {
  if (source.kind() == Kind::kTagged) {
    std::ranges::transform(source.values(), make_tagged(source.size_).begin(),
                           [&](Value value) { return bytes.keep(value); });
    return;
  }
  if (source.kind() == Kind::kCodes) {
    std::ranges::copy(source.codes(), make(Kind::kCodes, source.size_, own_codes_).begin());
  } else if (source.kind() == Kind::kReals) {
    std::ranges::copy(source.reals(), make_reals(source.size_).begin());
  } else {
    std::ranges::copy(source.numbers(), make(source.kind(), source.size_, own_numbers_).begin());
  }
  describe_as(source);
  if (source.types_ != nullptr) std::copy_n(source.types_, size_, make_types().begin());
}

void Vector::gather(const Vector& source, SelectionVector rows) {
  if (source.kind() == Kind::kTagged) return gather_rows(source.values_, rows, make_tagged(rows.size()));
  if (source.kind() == Kind::kCodes) {
    gather_rows(source.codes().data(), rows, make(Kind::kCodes, rows.size(), own_codes_));
  } else if (source.kind() == Kind::kReals) {
    gather_rows(source.reals().data(), rows, make_reals(rows.size()));
  } else {
    gather_rows(source.numbers().data(), rows, make(source.kind(), rows.size(), own_numbers_));
  }
  describe_as(source);
  if (source.types_ != nullptr) gather_rows(source.types_, rows, make_types());
}

}  // namespace almanac
