// The code n stands for the REAL nearest n / 10^scale. A NUMERIC column has its whole numbers as INTEGERs.
#include "chunks/encoding.h"
#include "vector/narrowing.h"

namespace almanac {
namespace {

std::optional<CodedValues> encode_decimals(Row values, std::size_t /*to_beat*/) {
  int scale = 0;
  std::size_t misfits = 0;
  bool has_reals = false;
  bool has_integers = false;
  for (const Value value : values) {
    has_integers |= value.is_integer();
    if (!value.is_real()) continue;
    has_reals = true;
    int needed = scale;
    for (std::int64_t code = 0; needed <= kMostScale && !scale_up(value.real(), needed, code);) ++needed;
    if (needed <= kMostScale) {
      scale = needed;
    } else if (++misfits > most_exceptions(values)) {
      return std::nullopt;
    }
  }
  if (!has_reals) return std::nullopt;
  const auto encode_with = [&](bool integers) {
    std::optional<CodedValues> coded = code_each(values, [&](Value value, std::int64_t& code) {
      return value.is_number() && scale_up(value.number(), scale, code) &&
             value.is_integer() == (integers && code % kPowersOfTen[scale] == 0);
    });
    if (coded) Serializer(coded->parameters).integer(scale).integer(integers ? 1 : 0);
    return coded;
  };
  std::optional<CodedValues> coded = encode_with(has_integers);
  return coded || !has_integers ? std::move(coded) : encode_with(false);
}

// A divisor that is known to the compiler costs a multiplication.
template <int kScale = kMostScale>
void mark_integers(int scale, std::span<const std::int64_t> codes, std::span<Type> types) {
  if constexpr (kScale > 0) {
    if (scale < kScale) return mark_integers<kScale - 1>(scale, codes, types);
  }
  for (std::size_t i = 0; i < codes.size(); ++i)
    types[i] = codes[i] % kPowersOfTen[kScale] == 0 ? Type::kInteger : Type::kReal;
}

class DecimalCodebook final : public Codebook {
 public:
  explicit DecimalCodebook(const CodebookBytes& parameters) {
    Deserializer in(*parameters);
    scale_ = static_cast<int>(in.integer(0, kMostScale));
    has_integers_ = in.integer(0, 1) != 0;
  }

  bool covers(NumberBounds codes) const override { return are_decimals(codes); }

  void decode(const CodeStretch& stretch, Vector& out, DecodingSpace& /*space*/) const override {
    stretch.unpack(out.make_decimals(stretch.size(), scale_));
    out.set_bounds(stretch.bounds());
    if (!has_integers_) return stretch.mark_nulls(out);
    const std::span<Type> types = out.make_types();
    mark_integers(scale_, out.numbers(), types);
    stretch.mark_nulls(types, Type::kNull);
  }

 private:
  int scale_;
  bool has_integers_;
};

}  // namespace

const Encoding kDecimalEncoding{encode_decimals, open_codebook<DecimalCodebook>};

}  // namespace almanac
