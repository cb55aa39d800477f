// Any values, one after another. A code says where its value begins.
#include <utility>

#include "chunks/encoding.h"

namespace almanac {
namespace {

std::optional<CodedValues> encode_plainly(Row values, std::size_t to_beat) {
  CodedValues coded;
  Serializer out(coded.parameters);
  for (const Value value : values) {
    coded.codes.push_back(std::ssize(coded.parameters));
    out.value(value);
    if (coded.parameters.size() >= to_beat) return std::nullopt;
  }
  return coded;
}

class PlainCodebook final : public Codebook {
 public:
  explicit PlainCodebook(CodebookBytes parameters) : values_(std::move(parameters)) {}

  bool covers(NumberBounds codes) const override { return codes.least >= 0 && codes.greatest < std::ssize(*values_); }

  void decode(const CodeStretch& stretch, Vector& out, DecodingSpace& /*space*/) const override {
    const std::string_view values = *values_;
    stretch.unpack(out.make_tagged(stretch.size()), [&](std::int64_t code) {
      return Deserializer(values.substr(static_cast<std::size_t>(code))).value();
    });
  }

 private:
  CodebookBytes values_;
};

}  // namespace

const Encoding kPlainEncoding{encode_plainly, open_codebook<PlainCodebook>};

}  // namespace almanac
