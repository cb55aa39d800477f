// almanac_warnings and almanac_trace.
#include "general/journal_tables.h"

#include <algorithm>

#include "engine/bind/bind_context.h"
#include "engine/scan/execution_context.h"

namespace almanac {
namespace {

// `kEntries` is the member of Findings that the table lists. Entries are in the order of their ids.
template <auto kEntries>
class JournalTable : public Operator, public Storage {
 public:
  Storage* storage() override { return this; }
  void create() override {}
  std::string verify() override { return {}; }

  // A deleted entry is only marked, so that deleting all of them costs no more than listing them.
  void write(const Change& change) override {
    if (change.kind != Change::Kind::kDelete) throw Error("its rows come from operators; only DELETE changes them");
    for (const auto& [source, findings] : connection().journal().latest) {
      auto& entries = (*findings).*kEntries;
      const auto found =
          std::ranges::partition_point(entries, [&](const auto& entry) { return entry.id < change.rowid; });
      if (found != entries.end() && found->id == change.rowid) found->deleted = true;
    }
  }

 protected:
  template <class AddRow>
  std::unique_ptr<RowStream> list(const AddRow& add_row) const {
    auto rows = std::make_unique<RowList>();
    for (const auto& [source, findings] : connection().journal().latest) {
      for (const auto& entry : (*findings).*kEntries) {
        if (!entry.deleted) add_row(*rows, Value::of_text(source), *findings, entry);
      }
    }
    return rows;
  }
};

Value text_or_null(const std::string& text) { return text.empty() ? Value{} : Value::of_text(text); }

class WarningsTable : public JournalTable<&Findings::warnings> {
 public:
  explicit WarningsTable(BindContext& /*context*/) {
    schema_ = {.columns = {{"operator", "TEXT", Collation::kNoCase},
                           {"kind", "TEXT"},
                           {"column_name", "TEXT", Collation::kNoCase},
                           {"row_key", "TEXT"},
                           {"value"},
                           {"message", "TEXT"},
                           {"occurrences", "INTEGER"}},
               .own_rowid = true};
  }

  std::unique_ptr<RowStream> read(ExecutionContext& /*context*/) const override {
    return list([](RowList& rows, Value source, const Findings& findings, const Warning& warning) {
      rows.add({source, Value::of_text(keyword(warning.kind)), text_or_null(warning.column),
                text_or_null(warning.row_key), warning.value.get(), Value::of_text(warning.message),
                Value::of_integer(findings.tallies[warning.tally].occurrences), Value::of_integer(warning.id)});
    });
  }
};

class TraceTable : public JournalTable<&Findings::trace> {
 public:
  explicit TraceTable(BindContext& /*context*/) {
    schema_ = {.columns = {{"operator", "TEXT", Collation::kNoCase},
                           {"side", "TEXT"},
                           {"row_number", "INTEGER"},
                           {"row", "TEXT"}},
               .own_rowid = true};
  }

  std::unique_ptr<RowStream> read(ExecutionContext& /*context*/) const override {
    return list([](RowList& rows, Value source, const Findings& /*findings*/, const TraceRow& traced) {
      rows.add({source, Value::of_text(traced.entering ? "before" : "after"), Value::of_integer(traced.number),
                Value::of_text(traced.row), Value::of_integer(traced.id)});
    });
  }
};

}  // namespace

Module warnings_module() {
  return {.name = "almanac_warnings",
          .help = "This connection's warnings, from the latest read of each operator",
          .eponymous = define<WarningsTable>,
          .stores = true};
}

Module trace_module() {
  return {.name = "almanac_trace",
          .help = "The rows that trace_before and trace_after have recorded, as JSON",
          .eponymous = define<TraceTable>,
          .stores = true};
}

}  // namespace almanac
