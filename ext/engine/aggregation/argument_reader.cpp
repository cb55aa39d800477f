#include "engine/aggregation/argument_reader.h"

#include <algorithm>
#include <span>

namespace almanac {
namespace {

std::span<const SortTerm> order_of(const MeasureSet& set, std::size_t input) {
  return input == 0 ? std::span(set.order()) : std::span<const SortTerm>();
}

ScanRequest request_for(const MeasureSet& set, std::size_t position, const std::vector<bool>& wanted,
                        const LeadingColumns& leading) {
  using enum AggregateFunction::Key;
  const MeasuredInput& input = set.inputs()[position];
  ScanRequest request{*input.input, leading.columns};
  request.typed = true;
  const auto fetch = [&](std::size_t column) {
    if (std::ranges::count(request.columns, column) == 0) request.columns.push_back(column);
  };
  for (const NodeId condition : leading.conditions) std::ranges::for_each(input.columns_of(condition), fetch);
  if (input.zone_column) fetch(*input.zone_column);
  if (input.where) std::ranges::for_each(input.columns_of(*input.where), fetch);
  for (std::size_t i = 0; i < set.calls().size(); ++i) {
    const AggregateCall& call = set.calls()[i];
    const AggregateFunction& function = *call.function;
    if (!wanted[i] || call.input != position) continue;
    std::ranges::for_each(set.columns_of(call), fetch);
    const std::optional<std::size_t> column = set.bare_column(call);
    if (function.argument == AggregateFunction::Argument::kComparedValue && column) input.input->collation(*column);
    // Rows at one time all count in a balance.
    request.ordered |= function.ordered && !function.timed;
    if (function.key == kIdentityInGroup) std::ranges::for_each(input.dimensions, fetch, &InputDimension::column);
    if (function.key == kOrderBy) std::ranges::for_each(order_of(set, position), fetch, &SortTerm::column);
  }
  return request;
}

}  // namespace

ArgumentReader::ArgumentReader(const MeasureSet& set, std::size_t input, const std::vector<bool>& wanted,
                               const LeadingColumns& leading, ExecutionContext& context)
    : input_(set.inputs()[input]),
      context_(context),
      request_(request_for(set, input, wanted, leading)),
      rows_(input_, request_.columns, leading.naming, set.schema(), context, set.parameters().values(context)),
      arguments_(input_, rows_, order_of(set, input), input_.dimensions),
      numbers_(set.calls().size()) {
  arguments_.leave_out_plain_keys(true);
  for (std::size_t call = 0; call < numbers_.size(); ++call) {
    if (wanted[call] && set.calls()[call].input == input) numbers_[call] = arguments_.want(set.calls()[call]);
  }
}

void ArgumentReader::scan(const BatchSink& sink) {
  const ViewArguments bound = bind_parameters();
  const auto take = [&](const Batch& batch) {
    start(batch);
    sink(batch);
  };
  context_.scan_batches(request_, {take, [&] { return sink.open_lane(); }});
}

void ArgumentReader::start(const Batch& batch) {
  rows_.start(batch);
  arguments_.start(batch.size());
}

}  // namespace almanac
