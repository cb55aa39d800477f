// One source of a conditional_lookup in memory: its rows, indexed, and the value that each of its lookups finds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "lookup/definition.h"
#include "values/row_order.h"

namespace almanac {

class LoadedSource {
 public:
  // Reads the table, for those of the definition's lookups that are `wanted`.
  LoadedSource(const LookupDefinition& definition, std::size_t source, const std::vector<bool>& wanted,
               ExecutionContext& context);

  // Works out what a batch of input rows ask for, and starts fetching it. `dates` is by row where there is a valid_on.
  // `positions` gives the place of each operand in a row.
  void prepare(std::span<const Row> rows, std::span<const KeyDates> dates, std::span<const std::size_t> positions);
  // For a row of that batch. It lasts as long as this object.
  Value value(std::size_t lookup, std::size_t row);
  // The same two by column, for a source that has no axes. `keys` has a vector for each of its keys.
  void find_keys(Vectors keys, std::span<std::uint32_t> ids) { matcher_.find_all(keys, ids); }
  std::uint32_t key_count() const { return matcher_.size(); }
  // `probes` holds that of the valid_on, if there is one.
  Value value(std::size_t lookup, std::uint32_t key, std::span<const Interval> probes);
  // Could prepare() need SQLite, to turn a number into text?
  bool runs_sql() const;

 private:
  // A column on one side of a comparison other than a key.
  struct Compared {
    SortTerm term;
    std::optional<MatchRule> rule;  // for = and <>, which compare as SQL does
    bool has_numbers = false;       // among the values so far
    bool has_dates = false;         // likewise, unless a time_format has made numbers of them
    OwnedValue word = {};           // the first that is text with no digit
  };
  struct ScaledAxis {
    Scale scale;
    Compared low, high, floor, ceiling;
  };
  struct LiteralTest {
    const LookupComparison& comparison;
    Compared compared;
    Compared written;
    OwnedValue value = {};
  };
  struct WantedLookup {
    const Lookup& lookup;
    RowOrder order;
    std::vector<Value> values = {};          // by row, until they go to `aggregate`
    std::vector<std::uint32_t> sorted = {};  // the rows by rank, where there is an order
    std::optional<MatchAggregate> aggregate = {};
  };

  void require_alike(const Compared& left, const Compared& right) const;
  Value comparable(Value cell, Compared& compared);
  bool meets(Row row, LiteralTest& literal);
  bool is_current(Row row) const;
  bool reads_whole_rows() const;
  void load(const ScanRequest& scan, std::vector<std::uint32_t>& keys, MatchAxis& validity);
  // Returns its key.
  std::uint32_t add(Row row, std::uint32_t key);
  void add_value(Row row, WantedLookup& wanted);
  void put_text_last(WantedLookup& wanted);
  void start_aggregate(WantedLookup& wanted);

  const LookupSource& source_;
  ExecutionContext& context_;
  ScanLayout layout_;
  KeyMatcher matcher_;
  SqlCast as_text_;
  std::vector<ScaledAxis> axes_;
  std::vector<LiteralTest> literals_;
  std::vector<std::optional<WantedLookup>> wanted_;  // by lookup
  RowStore rows_;
  std::optional<MatchIndex> index_;

  std::size_t probe_width_;
  std::vector<IntervalIndex::Probe> firsts_;
  std::vector<Interval> probes_;  // per row of the batch, one per axis
  std::vector<std::uint32_t> ahead_;
  std::vector<Value> cells_;
};

}  // namespace almanac
