// An INTEGER is its own code.
#include "chunks/encoding.h"

namespace almanac {
namespace {

std::optional<CodedValues> encode_integers(Row values, std::size_t /*to_beat*/) {
  return code_each(values, [](Value value, std::int64_t& code) {
    code = value.is_integer() ? value.integer() : 0;
    return value.is_integer();
  });
}

class IntegerCodebook final : public Codebook {
 public:
  explicit IntegerCodebook(const CodebookBytes& /*parameters*/) {}

  bool covers(NumberBounds /*codes*/) const override { return true; }

  void decode(const CodeStretch& stretch, Vector& out, DecodingSpace& /*space*/) const override {
    stretch.unpack(out.make_integers(stretch.size()));
    out.set_bounds(stretch.bounds());
    stretch.mark_nulls(out);
  }
};

}  // namespace

const Encoding kIntegerEncoding{encode_integers, open_codebook<IntegerCodebook>};

}  // namespace almanac
