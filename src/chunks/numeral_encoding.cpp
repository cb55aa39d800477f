// Numbers as TEXT, as an import leaves them. The code n stands for n / 10^scale, as write_numeral() spells it.
#include <cstdlib>

#include "chunks/encoding.h"
#include "vector/narrowing.h"

namespace almanac {
namespace {

std::optional<CodedValues> encode_numerals(Row values, std::size_t /*to_beat*/) {
  int scale = 0;
  int least_places = 0;  // a zero in the last place shows how many are always written
  std::size_t misfits = 0;
  for (const Value value : values) {
    if (Numeral numeral; value.is_text() && read_numeral(value.bytes(), numeral)) {
      scale = std::max(scale, numeral.places);
      if (numeral.digits % 10 == 0) least_places = std::max(least_places, numeral.places);
    } else if (!value.is_null() && ++misfits > most_exceptions(values)) {
      return std::nullopt;
    }
  }
  std::optional<CodedValues> coded = code_each(values, [&](Value value, std::int64_t& code) {
    Numeral numeral;
    if (!value.is_text() || !read_numeral(value.bytes(), numeral) || numeral.places < least_places) return false;
    const int missing = scale - numeral.places;
    if (missing > 0 && std::abs(numeral.digits) >= kDecimalLimit / kPowersOfTen[missing]) return false;
    code = numeral.digits * kPowersOfTen[missing];
    return true;
  });
  if (coded) Serializer(coded->parameters).integer(scale).integer(least_places);
  return coded;
}

class NumeralCodebook final : public Codebook {
 public:
  explicit NumeralCodebook(const CodebookBytes& parameters) {
    Deserializer in(*parameters);
    scale_ = static_cast<int>(in.integer(0, kMostScale));
    least_places_ = static_cast<int>(in.integer(0, scale_));
  }

  bool covers(NumberBounds codes) const override { return are_decimals(codes); }

  void decode(const CodeStretch& stretch, Vector& out, DecodingSpace& /*space*/) const override {
    stretch.unpack(out.make_numerals(stretch.size(), scale_, least_places_));
    out.set_bounds(stretch.bounds());
    stretch.mark_nulls(out);
  }

 private:
  int scale_;
  int least_places_;
};

}  // namespace

const Encoding kNumeralEncoding{encode_numerals, open_codebook<NumeralCodebook>};

}  // namespace almanac
