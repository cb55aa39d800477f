#include "derive/progress.h"

#include "derive/rows/deriver.h"
#include "engine/runtime/json.h"

namespace almanac::derive {
namespace {

class ProgressTable : public Operator {
 public:
  explicit ProgressTable(BindContext& /*context*/) {
    schema_.columns = {{"name", "TEXT", Collation::kNoCase},
                       {"input", "TEXT", Collation::kNoCase},
                       {"frequency", "TEXT"},
                       {"row_key", "TEXT"},
                       {"derived_through", "TEXT"},
                       {"waiting_for", "TEXT"}};
  }

  std::unique_ptr<RowStream> read(ExecutionContext& context) const override {
    auto rows = std::make_unique<RowList>();
    SeriesGraph graph(connection());
    for (const Identity& table : connection().tables(kModule)) {
      naming_errors(table.name, [&] { list(*find_series(connection(), table), graph, context, *rows); });
    }
    return rows;
  }

 private:
  static OwnedValue written(std::optional<Instant> time) {
    return time ? OwnedValue(Value::of_text(TimeWriter().timestamp(*time))) : OwnedValue();
  }

  // The reading that would complete the next window.
  static std::optional<Instant> awaited(Deriver& deriver, const SeriesPosition& series) {
    WindowSequence& windows = series.windows;
    if (series.newest && deriver.definition().rules.keeps_empty) {
      const WindowRange next = windows.trimmed({*series.newest + 1, INT64_MAX});
      const std::vector<WindowRange> due =
          deriver.dependencies(series, {}, next).outside_long_gaps({next.first, next.first});
      if (!due.empty()) return windows.awaited(next.first);
    }
    const SeriesExtent extent = deriver.extent(series, Exactness::kIndexEnds);
    if (!extent.last) return std::nullopt;
    if (!series.newest) return windows.awaited(windows.first_reaching(extent.first));
    const Readings next = deriver.source().readings(series.id, {.from = windows.at(*series.newest + 1).span.from});
    return windows.awaited(
        std::max(*series.newest + 1, next.empty() ? INT64_MIN : windows.first_reaching(next.front().time())));
  }

  static void list(const SeriesTable& table, SeriesGraph& graph, ExecutionContext& context, RowList& rows) {
    const SeriesDefinition& definition = table.definition();
    const std::string& input = definition.input->origin() ? definition.input->origin()->name : definition.input->name();
    const std::vector<std::string> names = definition.input->names(definition.columns.dimensions);
    Deriver deriver(table, graph, context);
    JsonWriter json(table.db());
    Groups listed = deriver.store().key_set();
    const auto add = [&](Value row_key, std::optional<Instant> newest, std::optional<Instant> next) {
      rows.add({Value::of_text(table.identity().name), input.empty() ? Value{} : Value::of_text(input),
                Value::of_text(definition.frequency_text), row_key, written(newest).get(), written(next).get()});
    };
    for (std::uint32_t id = 0; !definition.input->missing() && id < deriver.source().size(); ++id) {
      const SeriesPosition series = deriver.position(id);
      listed.insert(deriver.store().held_key(series.key));
      add(Value::of_text(json.object(names, series.key)), deriver.store().newest(series.key), awaited(deriver, series));
      deriver.source().release(id);
    }
    deriver.store().each_key([&](Row key) {
      if (listed.insert(key).is_new) add(Value::of_text(json.object(names, key)), deriver.store().newest(key), {});
    });
    if (listed.size() == 0) add({}, {}, {});
  }
};

}  // namespace

Module progress_module() {
  return {.name = "almanac_series",
          .help = "How far each series of each derive_series has been derived, and the reading that it waits for",
          .eponymous = define<ProgressTable>,
          .eponymous_in_views = false};
}

}  // namespace almanac::derive
