#include "engine/stored/input_record.h"

#include "values/serialization.h"

namespace almanac {

std::string InputRecord::serialize() const {
  std::string bytes;
  Serializer out(bytes);
  out.bytes(main_table).bytes(note).integer(in_order ? 1 : 0).bytes(plans).bytes(stripes.serialize());
  out.integer(std::ssize(rows_by_time_class));
  for (const auto& [time_class, count] : rows_by_time_class) out.integer(time_class).integer(count);
  for (const LinkRecord& link : links) {
    out.bytes(link.table).bytes(link.signature).integer(link.missing_keys ? std::ssize(*link.missing_keys) : -1);
    if (!link.missing_keys) continue;
    for (const std::int64_t key : *link.missing_keys) out.integer(key);
  }
  return bytes;
}

InputRecord InputRecord::deserialize(std::string_view bytes) {
  Deserializer in(bytes);
  InputRecord record;
  record.main_table = in.bytes();
  record.note = in.bytes();
  record.in_order = in.integer(0, 1) != 0;
  record.plans = in.bytes();
  record.stripes = Stripes::deserialize(in.bytes());
  for (std::int64_t left = in.integer(0, 1 << 22); left > 0; --left) {
    const std::int64_t time_class = in.integer();
    record.rows_by_time_class[time_class] = in.count();
  }
  while (!in.at_end()) {
    LinkRecord& link = record.links.emplace_back();
    link.table = in.bytes();
    link.signature = in.bytes();
    std::int64_t left = in.integer(-1, INT32_MAX);
    if (left >= 0) link.missing_keys.emplace();
    for (; left > 0; --left) link.missing_keys->insert(in.integer());
  }
  return record;
}

std::int64_t InputRecord::rows() const {
  std::int64_t sum = 0;
  for (const auto& [time_class, count] : rows_by_time_class) sum += count;
  return sum;
}

}  // namespace almanac
