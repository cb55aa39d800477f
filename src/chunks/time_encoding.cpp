// ISO 8601 text of one TimeShape has its count as its code.
#include "chunks/encoding.h"

namespace almanac {
namespace {

std::optional<TimeShape> first_shape(Row values) {
  std::size_t misfits = 0;
  for (const Value value : values) {
    const std::optional<TimeShape> shape = value.is_text() ? TimeShape::guess(value.bytes()) : std::nullopt;
    if (std::int64_t count = 0; shape && shape->count_of(value.bytes(), count)) return shape;
    if (!value.is_null() && ++misfits > most_exceptions(values)) break;
  }
  return std::nullopt;
}

// As they are numbered in a chunk.
constexpr std::array kLastDigits{TimeShape::LastDigit::kDay, TimeShape::LastDigit::kMinute,
                                 TimeShape::LastDigit::kSecond, TimeShape::LastDigit::kMillisecond,
                                 TimeShape::LastDigit::kMicrosecond};

std::optional<CodedValues> encode_times(Row values, std::size_t /*to_beat*/) {
  const std::optional<TimeShape> shape = first_shape(values);
  if (!shape) return std::nullopt;
  std::optional<CodedValues> coded = code_each(
      values, [&](Value value, std::int64_t& code) { return value.is_text() && shape->count_of(value.bytes(), code); });
  if (!coded) return std::nullopt;
  Serializer out(coded->parameters);
  out.integer(std::ranges::find(kLastDigits, shape->last_digit) - kLastDigits.begin());
  out.integer(shape->has_t ? 1 : 0).integer(shape->has_z ? 1 : 0);
  return coded;
}

class TimeCodebook final : public Codebook {
 public:
  explicit TimeCodebook(const CodebookBytes& parameters) {
    Deserializer in(*parameters);
    shape_.last_digit = kLastDigits[static_cast<std::size_t>(in.integer(0, std::ssize(kLastDigits) - 1))];
    const int has_clock = shape_.last_digit == TimeShape::LastDigit::kDay ? 0 : 1;
    shape_.has_t = in.integer(0, has_clock) != 0;
    shape_.has_z = in.integer(0, has_clock) != 0;
  }

  bool covers(NumberBounds codes) const override {
    return shape_.can_write(codes.least) && shape_.can_write(codes.greatest);
  }

  void decode(const CodeStretch& stretch, Vector& out, DecodingSpace& /*space*/) const override {
    stretch.unpack(out.make_times(stretch.size(), shape_));
    out.set_bounds(stretch.bounds());
    stretch.mark_nulls(out);
  }

 private:
  TimeShape shape_;
};

}  // namespace

const Encoding kTimeEncoding{encode_times, open_codebook<TimeCodebook>};

}  // namespace almanac
