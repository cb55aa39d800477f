#include "engine/column_index/group_reader.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

namespace almanac {
namespace {

constexpr std::size_t kGroupsPerThread = 3;

// The zones are in the order of BINARY, which says nothing of text under another collation.
bool may_pass(const Filter& hint, const ZoneMap& zone) {
  return std::ranges::any_of(hint.values, [&](const OwnedValue& owned) {
    const Value value = owned.get();
    if (value.is_null() || (value.is_text() && hint.collation != Collation::kBinary)) return true;
    switch (hint.comparison) {
      case Comparison::kLess:
      case Comparison::kLessOrEqual:
        return zone.may_hold_at_most(value);
      case Comparison::kGreater:
      case Comparison::kGreaterOrEqual:
        return zone.may_hold_at_least(value);
      default:
        return !is_equality(hint.comparison) || zone.may_hold(value);
    }
  });
}

}  // namespace

bool IndexRequest::may_match(const RowGroup& group) const {
  return std::ranges::all_of(
      hints, [&](const Filter& hint) { return may_pass(hint, group.chunks[positions[hint.column]].zone); });
}

const Batch& GroupReader::StretchDecoder::decode(const Stretches& stretches, const OpenChunks& chunks,
                                                 const Overlay& overlay, bool typed) {
  if (stretches.size() == 1 && !stretches[0].is_fresh) {
    chunks_ = &chunks;
    stretch_ = stretches[0];
    space_.bytes.clear();
    batch_.resize(stretch_.count, *this);
    return batch_;
  }
  overlay.read(stretches, chunks, batch_, space_);
  if (!typed) return batch_;
  encoder_.encode(batch_, typed_);
  return typed_;
}

void GroupReader::StretchDecoder::read(std::size_t position, Vector& out) {
  (*chunks_)[position]->read(stretch_.first, stretch_.count, out, space_);
}

void GroupReader::StretchDecoder::gather(std::size_t position, SelectionVector rows, Vector& out) {
  (*chunks_)[position]->gather(stretch_.first, stretch_.count, rows, out, space_);
}

GroupReader::GroupReader(CurrentIndex& index, const IndexRequest& request, Overlay& overlay,
                         const ScanServices& services, const BatchSink& sink)
    : index_(index), request_(request), overlay_(overlay), services_(services), sink_(sink), sieve_(request.sieve) {
  if (sieve_) distinct_.push_back(request.positions[sieve_->position]);
  for (const std::size_t position : request.positions) {
    if (std::ranges::count(distinct_, position) == 0) distinct_.push_back(position);
  }
  while (std::ssize(decoders_) < services.connection.config().threads) decoders_.emplace_back(request.columns.size());
}

void GroupReader::read_all() {
  BatchRing<GroupReader, GroupSlot>(*this, sink_, static_cast<int>(decoders_.size()), services_.interrupts,
                                    kGroupsPerThread)
      .run();
  if (groups_taken_ < index_.directory().groups.size()) return give_from_table(rows_taken_, UINT64_MAX);
  for (const Stretches& stretches : batches_of(std::array{overlay_.rest()}, request_.batch_rows)) {
    services_.interrupts.poll(rows_in(stretches));
    give_in_turn(stretches, {});
  }
  if (const std::optional<RowidRange> range = index_.appended())
    index_.table().scan(request_.columns, range->condition(index_.table().key()[0]), request_.typed, services_, sink_);
}

// Without a group's keys there is no telling where the next one starts, so a fault here ends the use of the index.
bool GroupReader::take(GroupSlot& slot) {
  const std::vector<RowGroup>& groups = index_.directory().groups;
  slot.batches.clear();
  try {
    for (; slot.batches.empty() && groups_taken_ < groups.size(); ++groups_taken_) fetch(groups[groups_taken_], slot);
  } catch (const MalformedBytes&) {
    return false;
  }
  return !slot.batches.empty();
}

void GroupReader::fetch(const RowGroup& group, GroupSlot& slot) {
  Stretches stretches = index_.chunks().stretches_of(group, overlay_);
  slot.bytes.resize(distinct_.size());
  slot.group = request_.may_match(group) && (!sieve_ || passes_sieve(group, slot.bytes[0])) ? &group : nullptr;
  const std::size_t fetched = sieve_ ? 1 : 0;
  if (slot.group != nullptr)
    index_.chunks().fetch(group, std::span(distinct_).subspan(fetched), std::span(slot.bytes).subspan(fetched));
  slot.first_row = rows_taken_;
  slot.rows = rows_in(stretches);
  rows_taken_ += slot.rows;
  if (slot.group == nullptr) std::erase_if(stretches, [](const RowStretch& each) { return !each.is_fresh; });
  slot.batches = batches_of(stretches, request_.batch_rows);
}

// It stops at the first batch of which a row is left, so a group that is wanted costs little more.
bool GroupReader::passes_sieve(const RowGroup& group, std::string& bytes) {
  index_.chunks().fetch(group, std::span(distinct_).first(1), {&bytes, 1});
  group.chunks[distinct_[0]].check(bytes);
  const Chunk chunk(bytes, group.rows, sifted_codebook_);
  DecodingSpace space;
  Vector cells;
  std::vector<std::uint32_t> left;
  for (std::size_t first = 0; first < group.rows && left.empty(); first += cells.size()) {
    space.bytes.clear();
    chunk.read(first, std::min(request_.batch_rows, group.rows - first), cells, space);
    select_all(cells.size(), left);
    sieve_->sift(cells, left);
    services_.interrupts.poll(cells.size());
  }
  return !left.empty();
}

std::size_t GroupReader::bytes(const GroupSlot& slot) {
  std::size_t total = 0;
  for (const std::string& chunk : slot.bytes) total += chunk.size();
  return total;
}

bool GroupReader::open(GroupSlot& slot, StretchDecoder& decoder) const {
  OpenChunks opened;
  decoder.codebooks.resize(distinct_.size());
  try {
    for (std::size_t i = 0; i < distinct_.size(); ++i) {
      slot.group->chunks[distinct_[i]].check(slot.bytes[i]);
      opened.push_back(std::make_shared<const Chunk>(slot.bytes[i], slot.group->rows, decoder.codebooks[i]));
    }
  } catch (const MalformedBytes&) {
    return false;
  }
  for (const std::size_t position : request_.positions)
    slot.chunks.push_back(opened[static_cast<std::size_t>(std::ranges::find(distinct_, position) - distinct_.begin())]);
  return true;
}

void GroupReader::read(GroupSlot& slot, Lane& lane) {
  StretchDecoder& decoder = decoders_[lane.number()];
  if (slot.group != nullptr && !open(slot, decoder))
    return lane.defer([this, &slot] { give_from_table(slot.first_row, slot.first_row + slot.rows); });
  for (const Stretches& stretches : slot.batches) {
    if (!lane.try_give(decoder.decode(stretches, slot.chunks, overlay_, request_.typed)))
      lane.defer([this, &stretches, &slot] { give_in_turn(stretches, slot.chunks); });
  }
  lane.defer([&slot] { slot.chunks.clear(); });
}

void GroupReader::give_in_turn(const Stretches& stretches, const OpenChunks& chunks) {
  sink_(decoders_[0].decode(stretches, chunks, overlay_, request_.typed));
}

// One statement serves all damaged groups, so that however many there are, the table is read once.
void GroupReader::give_from_table(std::uint64_t first_row, std::uint64_t end) {
  if (!table_rows_) table_rows_ = index_.table().pull(request_.columns, services_);
  BatchBuilder batch(request_.columns.size());
  for (; table_rows_passed_ < end; ++table_rows_passed_) {
    const Value* row = table_rows_->next();
    if (row == nullptr) break;
    if (table_rows_passed_ >= first_row) batch.add({row, request_.columns.size()});
    if (batch.size() < request_.batch_rows && batch.bytes() < Batch::kMostBytes) continue;
    sink_(batch.batch());
    batch.clear();
  }
  if (batch.size() > 0) sink_(batch.batch());
}

}  // namespace almanac
