#include "derive/rows/series_notes.h"

#include <algorithm>

#include "derive/series_id.h"
#include "values/checksum.h"
#include "values/serialization.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

// One spelling for all the values that group together.
OwnedValue folded(Value value, Collation collation) {
  if (std::int64_t whole = 0; value.is_real() && whole_number(value.real(), whole))
    return OwnedValue(Value::of_integer(whole));
  if (!value.is_text() || collation == Collation::kBinary) return OwnedValue(value);
  const std::string_view text = value.bytes();
  if (collation == Collation::kNoCase) return OwnedValue(Value::of_text(to_lower(text)));
  return OwnedValue(Value::of_text(text.substr(0, text.find_last_not_of(' ') + 1)));
}

// A damaged note must not take arithmetic on times out of its range.
Instant time_from(std::int64_t count) {
  constexpr std::chrono::years kMargin{2};
  const Instant time{Duration{count}};
  if (time == kBeginning || time == kForever) return time;
  return std::clamp<Instant>(time, kFirstDay - kMargin, kLastDay + kMargin);
}

}  // namespace

std::uint64_t digest_of(Row values) {
  std::string bytes;
  Serializer out(bytes);
  for (const Value value : values) out.value(folded(value, Collation::kBinary).get());
  return checksum(bytes) | 1;
}

SeriesNotes::SeriesNotes(const SeriesTable& table, SeriesStore& store)
    : store_(store),
      format_(table.format()),
      table_(table.identity().companion_sql(StoredFormat::kSuffix)),
      names_(table.definition().input->names(table.definition().columns.dimensions)),
      collations_(store.key_set().collations()),
      json_(table.db()),
      statements_(table.db()) {}

std::string SeriesNotes::name_of(Note note, Row key) {
  const std::string kind = kNames[static_cast<std::size_t>(note)] + std::string(" ");
  if (note == Note::kZone) return kind + stored_name(key);  // as format 1 has it
  key_.clear();
  for (const Value value : key) key_.add(value);
  if (named_key_ == key_.bytes()) return kind + named_;
  const Row held = store_.held_key(key);
  std::vector<OwnedValue> spelled;
  for (const Value value : held) spelled.push_back(folded(value, collations_[spelled.size()]));
  named_ = json_.object(names_, values_of(spelled));
  // Its first row may yet change how the key is spelled.
  named_key_ = held.data() != key.data() ? std::optional<std::string>(key_.bytes()) : std::nullopt;
  return kind + named_;
}

sqlite::Statement& SeriesNotes::of_kind(const char* verb, Note note) {
  return statements_.get(std::string(verb) + " FROM " + table_ + " WHERE name > ?1 || ' ' AND name < ?1 || '!'")
      .with({Value::of_text(kNames[static_cast<std::size_t>(note)])});
}

bool SeriesNotes::any(Note note) {
  std::optional<bool>& known = any_[static_cast<std::size_t>(note)];
  if (!known) known = Resetting(of_kind("SELECT 1", note))->step();
  return *known;
}

void SeriesNotes::clear(Note note) {
  if (any(note)) of_kind("DELETE", note).run();
}

OwnedValue SeriesNotes::get(Note note, Row key) { return any(note) ? format_.get(name_of(note, key)) : OwnedValue(); }

// Writing what is there already would still change the file.
void SeriesNotes::set(Note note, Row key, Value value) {
  if (value.is_null() && !any(note)) return;
  const std::string name = name_of(note, key);
  if (compare(format_.get(name).get(), value) == 0) return;
  if (value.is_null())
    return statements_.get("DELETE FROM " + table_ + " WHERE name = ?1").with({Value::of_text(name)}).run();
  statements_.get("REPLACE INTO " + table_ + "(name, value) VALUES (?1, ?2)").with({Value::of_text(name), value}).run();
  any_[static_cast<std::size_t>(note)] = true;
}

void SeriesNotes::erase(Row key) {
  for (std::size_t note = 0; note < kNames.size(); ++note) set(static_cast<Note>(note), key, {});
}

std::vector<std::int64_t> SeriesNotes::integers(Note note, Row key) {
  const OwnedValue stored = get(note, key);
  std::vector<std::int64_t> all;
  if (stored.get().is_null()) return all;
  try {
    if (stored.get().type() != Type::kBlob) throw MalformedBytes();
    for (Deserializer in(stored.get().bytes()); !in.at_end();) all.push_back(in.integer());
  } catch (const MalformedBytes&) {
    throw Damaged("the note " + name_of(note, key) + " cannot be read");
  }
  return all;
}

void SeriesNotes::set_integers(Note note, Row key, std::span<const std::int64_t> integers) {
  std::string bytes;
  for (const std::int64_t integer : integers) Serializer(bytes).integer(integer);
  set(note, key, integers.empty() ? Value{} : Value::of_blob(bytes));
}

std::vector<Instant> SeriesNotes::times(Note note, Row key) {
  std::vector<Instant> all;
  for (const std::int64_t count : integers(note, key)) all.push_back(time_from(count));
  return all;
}

void SeriesNotes::set_times(Note note, Row key, std::span<const Instant> times) {
  std::vector<std::int64_t> counts;
  for (const Instant time : times) counts.push_back(time.time_since_epoch().count());
  set_integers(note, key, counts);
}

Digests SeriesNotes::digests(Note note, Row key) {
  const std::vector<std::int64_t> pairs = integers(note, key);
  Digests all;
  for (std::size_t i = 1; i < pairs.size(); i += 2) all[time_from(pairs[i - 1])] = static_cast<std::uint64_t>(pairs[i]);
  return all;
}

void SeriesNotes::set_digests(Note note, Row key, const Digests& digests) {
  std::vector<std::int64_t> pairs;
  for (const auto& [time, digest] : digests) {
    pairs.insert(pairs.end(), {time.time_since_epoch().count(), static_cast<std::int64_t>(digest)});
  }
  set_integers(note, key, pairs);
}

Instant SeriesNotes::mark(Row key) {
  const std::vector<Instant> noted = times(Note::kMark, key);
  return noted.empty() || noted.front() == kForever ? kBeginning : noted.front();
}

}  // namespace almanac::derive
