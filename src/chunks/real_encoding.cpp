// The code of a REAL is its 64 bits.
#include <bit>
#include <cmath>

#include "chunks/encoding.h"

namespace almanac {
namespace {

std::optional<CodedValues> encode_reals(Row values, std::size_t /*to_beat*/) {
  return code_each(values, [](Value value, std::int64_t& code) {
    code = value.is_real() ? std::bit_cast<std::int64_t>(value.real()) : 0;
    return value.is_real();
  });
}

class RealCodebook final : public Codebook {
 public:
  explicit RealCodebook(const CodebookBytes& /*parameters*/) {}

  bool covers(NumberBounds /*codes*/) const override { return true; }

  void decode(const CodeStretch& stretch, Vector& out, DecodingSpace& /*space*/) const override {
    const std::span<double> reals = out.make_reals(stretch.size());
    stretch.unpack(reals, [](std::int64_t code) { return std::bit_cast<double>(code); });
    if (std::ranges::count_if(reals, [](double x) { return std::isnan(x); }) > 0) throw MalformedBytes();
    stretch.mark_nulls(out);
  }
};

}  // namespace

const Encoding kRealEncoding{encode_reals, open_codebook<RealCodebook>};

}  // namespace almanac
