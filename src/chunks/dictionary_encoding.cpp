// Each distinct value once, NULL too. A code is a position among them.
//
// They are sorted by their bytes, and each leaves out those that it shares with the one before, which for JSON, paths
// and numbered names is most. Chunks with the same values thus have the same dictionary, and a reader can keep what it
// has worked out for the entries.
#include <bit>
#include <utility>

#include "chunks/encoding.h"
#include "values/key.h"
#include "vector/narrowing.h"

namespace almanac {
namespace {

// So that a few bytes cannot stand for very many.
constexpr std::size_t kMostShared = 255;
constexpr std::size_t kFewEntries = 4096;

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
    const std::size_t code_bytes = values.size() * static_cast<std::size_t>(std::bit_width(found.id)) / 8;
    if (entry_bytes + code_bytes >= to_beat) return std::nullopt;
  }
  std::vector<std::pair<std::string_view, std::uint32_t>> sorted(entries.size());
  for (std::uint32_t id = 0; id < sorted.size(); ++id) sorted[id] = {entries.key(id), id};
  std::ranges::sort(sorted, {}, [](const auto& each) { return each.first; });
  std::vector<std::int64_t> places(sorted.size());
  Serializer out(coded.parameters);
  std::string_view previous;
  for (std::int64_t place = 0; const auto& [bytes, id] : sorted) {
    places[id] = place++;
    const auto shared = std::ranges::mismatch(bytes, previous.substr(0, kMostShared)).in1 - bytes.begin();
    out.integer(shared).bytes(bytes.substr(static_cast<std::size_t>(shared)));
    previous = bytes;
  }
  // Values that seldom repeat are read far quicker from where they lie, which is worth some bytes.
  if (entries.size() > kFewEntries + values.size() / 2 && coded.parameters.size() > entry_bytes / 3 * 2)
    return std::nullopt;
  for (std::int64_t& code : coded.codes) code = places[static_cast<std::size_t>(code)];
  return coded;
}

class DictionaryCodebook final : public Codebook {
 public:
  explicit DictionaryCodebook(const CodebookBytes& parameters) {
    std::vector<Value> entries;
    const auto bytes = std::make_shared<Arena>();
    std::string_view entry;
    for (Deserializer in(*parameters); !in.at_end();) {
      if (entries.size() == kMostChunkRows) throw MalformedBytes();
      const auto shared =
          static_cast<std::size_t>(in.integer(0, static_cast<std::int64_t>(std::min(entry.size(), kMostShared))));
      const std::string_view rest = in.bytes();
      char* const start = bytes->allocate(shared + rest.size());
      rest.copy(start + entry.copy(start, shared), rest.size());
      entry = {start, shared + rest.size()};
      entries.push_back(Deserializer(entry).value());
    }
    are_numbers_ = !entries.empty() && narrow_numbers(entries, numbers_);
    if (are_numbers_ && numbers_.has_numbers()) numbers_.bounds();  // now, before several threads may ask
    dictionary_ = DictionaryView(std::make_shared<const Dictionary>(std::move(entries), bytes));
  }

  bool covers(NumberBounds codes) const override {
    return codes.least >= 0 && codes.greatest < std::ssize(dictionary_.entries);
  }

  // Arithmetic is quicker on numbers than on their codes.
  void decode(const CodeStretch& stretch, Vector& out, DecodingSpace& space) const override {
    if (!are_numbers_) return stretch.unpack(out.make_codes(stretch.size(), dictionary_));
    space.codes.resize(stretch.size());
    stretch.unpack(std::span(space.codes));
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
