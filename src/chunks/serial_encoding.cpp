// Ids of one SerialShape have their number as their code.
#include "chunks/encoding.h"

namespace almanac {
namespace {

std::optional<CodedValues> encode_serials(Row values, std::size_t /*to_beat*/) {
  constexpr std::int64_t kFewValues = 4096;  // a dictionary of so many is quicker to read
  const std::optional<SerialShape> shape = SerialShape::guess(values);
  if (!shape) return std::nullopt;
  std::optional<CodedValues> coded =
      code_each(values, [&](Value value, std::int64_t& code) { return shape->number_of(value, code); });
  if (!coded) return std::nullopt;
  if (const auto [least, greatest] = std::ranges::minmax(coded->codes); greatest - least < kFewValues)
    return std::nullopt;
  Serializer out(coded->parameters);
  out.bytes(shape->prefix()).integer(static_cast<std::int64_t>(shape->least_digits())).bytes(shape->suffix());
  return coded;
}

class SerialCodebook final : public Codebook {
 public:
  explicit SerialCodebook(const CodebookBytes& parameters) {
    Deserializer in(*parameters);
    const std::string_view prefix = in.bytes();
    const auto least_digits = static_cast<std::size_t>(in.integer(1, SerialShape::kMostDigits));
    const std::optional<SerialShape> shape = SerialShape::of(prefix, least_digits, in.bytes());
    if (!shape) throw MalformedBytes();
    shape_ = *shape;
  }

  bool covers(NumberBounds codes) const override { return codes.least >= 0 && codes.greatest < SerialShape::kLimit; }

  void decode(const CodeStretch& stretch, Vector& out, DecodingSpace& /*space*/) const override {
    stretch.unpack(out.make_serials(stretch.size(), shape_));
    out.set_bounds(stretch.bounds());
    stretch.mark_nulls(out);
  }

 private:
  SerialShape shape_;
};

}  // namespace

const Encoding kSerialEncoding{encode_serials, open_codebook<SerialCodebook>};

}  // namespace almanac
