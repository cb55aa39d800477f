// One load of a dimension: compares the input's rows with each business key's latest version, and writes the changes.
//
//   stored     [--- Oslo ---)[--- Bergen ---------------------------->
//   rows       Oslo          Bergen           :    Bergen   Rome   Oslo
//                                         changed_at
//   after      [--- Oslo ---)[--- Bergen ------------------)[-Rome)[-Oslo->
//
// Rows up to a key's last change must agree with what is stored, so a change log can be loaded again and again.
// Values are the same when hash_fields says so. Memory grows with the business keys and with the rows that are kept.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "history/dimension.h"
#include "keys/fields.h"
#include "values/interrupt_check.h"
#include "values/key.h"
#include "values/row_store.h"

namespace almanac::history {

// Takes all the latest versions, then the input's rows, and is then applied once.
class Load {
 public:
  // `dimension` must outlive it.
  Load(const Dimension& dimension, Time time);

  // False if that business key already has one.
  bool add_latest(const Version& version, Instant changed_at);
  // Without timed rows, `time` is that of the load.
  void add_row(Row row, Time time);
  // Returns the number of business keys that changed. If it throws, the caller must undo what it wrote.
  std::int64_t apply(VersionStore& store, InterruptCheck& interrupts);

 private:
  // A business key. Those that are stored come first, numbered as their rows in latest_.
  struct Member {
    std::int64_t version = 0;
    Instant changed_at = kBeginning;
    bool stored = false;
    bool current = false;
    bool seen = false;
  };
  struct Arrival {
    std::uint32_t member;
    std::uint32_t row;
    Time time;
  };
  // Of one member, oldest first.
  using Arrivals = std::span<const Arrival>;

  KeyTable::Entry member_of(Row row);
  std::vector<Arrivals> by_member(InterruptCheck& interrupts);
  std::vector<Arrivals> in_key_order(const std::vector<Arrivals>& runs, InterruptCheck& interrupts);
  Row unpack(const Arrival& arrival, std::vector<Value>& values) const;
  std::string describe_time(Instant instant) const;
  [[noreturn]] void repeated(Row row, Time time) const;
  [[noreturn]] void too_early(Row row, Time time, const Member& member) const;
  void require_later(Row row, Time time, const Member& member) const;

  // These work on the member whose latest version is in stored_.
  bool update(const Member& member, Arrivals arrivals, VersionStore& store);
  void choose_openings(const Member& member, Arrivals fresh);
  void check_past(const Member& member, Arrivals past, VersionStore& store);
  void write_openings(const Member& member, Instant changed_at, VersionStore& store);
  void close(const Member& member, VersionStore& store);

  const Dimension& dimension_;
  Time time_;
  std::vector<std::size_t> key_, type1_, type2_;
  Conformer conformer_;
  FieldEncoder encoder_;

  KeyTable keys_;
  std::vector<Member> members_;
  RowStore latest_;
  Instant last_change_ = kBeginning;  // of any member
  RowStore rows_;
  std::vector<Arrival> arrivals_;
  bool any_row_ = false;

  std::vector<Arrival> openings_;
  std::vector<Value> stored_, row_, other_;
};

}  // namespace almanac::history
