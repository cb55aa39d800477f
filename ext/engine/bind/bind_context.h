// Where a definition is built from options.
//
// A definition is built at CREATE (twice: on the inputs themselves, then on their companion views), at each connect,
// and again after a change of schema. So building must ask for the same inputs in the same order each time, and must
// write nothing: that is for Storage::create().
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/catalog/input.h"
#include "engine/core/diagnostics.h"
#include "engine/core/operator.h"
#include "options/options.h"

namespace almanac {

struct FrontEnd;
struct Module;

// checks, warn_limit, trace_before, trace_after, column_names.
OptionList common_options();
Settings settings_of(const Options& options);

class BindContext {
 public:
  enum class Mode : std::uint8_t {
    kTrial,      // the first build of a CREATE: the place for checks that need the database
    kStored,     // from the companions
    kTransient,  // no table and no companions
  };

  // Builds a definition of `module`, and completes it.
  static std::shared_ptr<Operator> build(Connection& connection, const Module& module, const Identity& identity,
                                         std::string_view options, Mode mode);

  // For a function: a definition that belongs to no table. `define` stands in for the module's own.
  static std::shared_ptr<Operator> build(Connection& connection, const Identity& identity, const Options& options,
                                         Mode mode,
                                         const std::function<std::unique_ptr<Operator>(BindContext&)>& define);

  // For a front end: a definition of `module` that has no inputs but those that it is supplied with.
  static std::shared_ptr<Operator> build(Connection& connection, const Module& module, const Identity& identity,
                                         const FrontEnd& front_end, Mode mode);

  // Where the only input is a FrontEndOperator, takes the options and the inputs that it gives for a report, and
  // returns true. Precondition: no input has been asked for, and the first will be that of the option `input`.
  bool look_through_input();

  const Options& options() const { return *options_; }
  const Identity& identity() const { return identity_; }
  Connection& connection() const { return connection_; }
  Mode mode() const { return mode_; }

  // The next input: a name or a (SELECT ...). It lives as long as the operator.
  Input& input(const Option& source);
  const Input& latest_input() const { return *inputs_.back(); }

  // One of the operator's own tables, <name>_<suffix>, as an input, so that filters reach its indexes. `columns`
  // describes it, since it need not exist yet; "rowid" may be among them. Rows come in `order`, an ORDER BY list.
  Input& stored(std::string_view suffix, std::vector<Column> columns, std::string order);

  // The name of a generated column, under the option column_names.
  std::string generated(std::string_view name) const;

 private:
  BindContext(Connection& connection, const Identity& identity, const Options& options, Mode mode);

  std::shared_ptr<Operator> complete(const std::function<std::unique_ptr<Operator>(BindContext&)>& define);
  OperatorBinding finish();

  Connection& connection_;
  const Identity& identity_;
  std::shared_ptr<const Options> options_;
  Mode mode_;
  Settings settings_;
  std::vector<std::unique_ptr<Input>> inputs_;
  std::vector<std::unique_ptr<Input>> stored_;
  std::function<std::optional<InputState>(const Option&)> supply_;
  Input* looked_at_ = nullptr;  // until the definition asks for it
};

}  // namespace almanac
