// Each distinct value once, NULL too. A code is a position among them.
#include <bit>
#include <numeric>

#include "chunks/encoding.h"
#include "values/key.h"
#include "vector/narrowing.h"

namespace almanac {
namespace {

// Chunks that have the same few values get the same dictionary if it is sorted, and a reader can then keep what it has
// worked out for the entries. Large ones are seldom the same.
constexpr std::size_t kMostSortedEntries = 16'384;

std::optional<CodedValues> encode_by_dictionary(Row values, std::size_t to_beat) {
  CodedValues coded;
  coded.codes.reserve(values.size());
  KeyTable entries;
  std::size_t entry_bytes = 0;
  std::string entry;
  for (const Value value : values) {
    entry.clear();
    Serializer(entry).value(value);
    const KeyTable::Entry found = entries.insert(entry);
    coded.codes.push_back(found.id);
    if (!found.is_new) continue;
    entry_bytes += entry.size();
    // Numbers that need no more bits than their codes are left as they are.
    const std::size_t code_bytes = values.size() * static_cast<std::size_t>(std::bit_width(found.id)) / 8;
    if (entry_bytes + (value.is_number() ? code_bytes : 0) >= to_beat) return std::nullopt;
  }
  std::vector<std::uint32_t> order(entries.size());
  std::iota(order.begin(), order.end(), 0);
  if (order.size() <= kMostSortedEntries)
    std::ranges::sort(order, {}, [&](std::uint32_t id) { return entries.key(id); });
  std::vector<std::int64_t> places(order.size());
  for (std::size_t place = 0; place < order.size(); ++place) {
    places[order[place]] = static_cast<std::int64_t>(place);
    coded.parameters += entries.key(order[place]);
  }
  for (std::int64_t& code : coded.codes) code = places[static_cast<std::size_t>(code)];
  return coded;
}

class DictionaryCodebook final : public Codebook {
 public:
  explicit DictionaryCodebook(const CodebookBytes& parameters) {
    std::vector<Value> entries;
    for (Deserializer in(*parameters); !in.at_end();) entries.push_back(in.value());
    are_numbers_ = !entries.empty() && narrow_numbers(entries, numbers_);
    if (are_numbers_ && numbers_.has_numbers()) numbers_.bounds();  // now, before several threads may ask
    dictionary_ = DictionaryView(std::make_shared<const Dictionary>(std::move(entries), parameters));
  }

  bool covers(NumberBounds codes) const override {
    return codes.least >= 0 && codes.greatest < std::ssize(dictionary_.entries);
  }

  // Arithmetic is quicker on numbers than on their codes.
  void decode(const CodeStretch& stretch, Vector& out, DecodingSpace& space) const override {
    const auto narrow = [](std::int64_t code) { return static_cast<Code>(code); };
    if (!are_numbers_) return stretch.unpack(out.make_codes(stretch.size(), dictionary_), narrow);
    space.codes.resize(stretch.size());
    stretch.unpack(std::span(space.codes), narrow);
    out.gather(numbers_, space.codes);
  }

 private:
  DictionaryView dictionary_;
  bool are_numbers_;
  Vector numbers_;
};

}  // namespace

const Encoding kDictionaryEncoding{encode_by_dictionary, open_codebook<DictionaryCodebook>};

}  // namespace almanac
