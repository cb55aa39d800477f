#include "keys/ledger.h"

#include <algorithm>
#include <utility>

namespace almanac {
namespace {

// A commit leaves fewer rows than this outside the index.
constexpr std::int64_t kLongestTail = 256;
// Reading this many rows in order costs about as much as one look-up through the index.
constexpr std::int64_t kRowsPerProbe = 16;

}  // namespace

Value Ledger::find(BusinessKey& business_key) {
  if (doubted_) refresh();
  Value key = cache_.find(business_key.identity());
  if (!key.is_null()) return key;
  if (!locked_ && tables_.data_version() != data_version_) {
    refresh();
    key = cache_.find(business_key.identity());
  }
  require_width(business_key);
  return key.is_null() && floor_ > 0 && !business_key.is_blank() ? probe(business_key) : key;
}

void Ledger::require_width(BusinessKey& business_key) const {
  if (width_ == 0 || business_key.width() == width_) return;
  throw Error("its business keys have " + std::to_string(width_) + (width_ == 1 ? " field" : " fields") + ", but " +
              describe(business_key.json()) + " has " + std::to_string(business_key.width()) +
              "; give the same fields each time, or use another store");
}

Value Ledger::probe(BusinessKey& business_key) {
  if (++probes_ > floor_ / kRowsPerProbe && cache_.has_room_for(floor_)) {
    load_all();
    return cache_.find(business_key.identity());
  }
  probed_.assign({});
  tables_.visit_hash(business_key.hash(), [&](const KeyRow& row) {
    read(row, stored_);
    if (stored_.identity() == business_key.identity()) probed_.assign(row.key);
  });
  if (!probed_.get().is_null() && !cache_.is_full())
    change_cache([&] { cache_.put(business_key.identity(), probed_.get()); });
  return probed_.get();
}

void Ledger::load_all() {
  change_cache([&] {
    tables_.visit_range(0, floor_, [&](const KeyRow& row) {
      read(row, stored_);
      if (!cache_.is_full()) cache_.put(stored_.identity(), row.key);
    });
  });
  if (!cache_.is_full()) floor_ = 0;
}

Value Ledger::append(BusinessKey& business_key, Value key, std::int64_t alias, bool made) {
  if (cache_.is_full()) {
    const std::int64_t known = last_;
    extend_index();
    trusted_ = kNothing;
    refresh();
    if (last_ != known) return {};
  }
  bool inserted = false;
  change_cache([&] {
    appended_ = true;
    inserted = tables_.insert({last_ + 1, key, alias, made, business_key.json(), business_key.hash()});
    if (!inserted) return;
    tail_.push_back(cache_.put(business_key.identity(), key));
    if (trusted_ == last_) ++trusted_;
    ++last_;
  });
  if (!inserted) {
    doubt();
    return {};
  }
  width_ = business_key.width();
  if (made && key.is_integer()) last_made_ = key.integer();
  return cache_.key(tail_.back());
}

std::optional<std::int64_t> Ledger::last_made() {
  if (last_made_) return last_made_;
  const OwnedValue key = tables_.last_made();
  if (key.get().is_null()) return std::nullopt;
  if (!type_.admits(key.get())) throw Damaged("the last key is " + describe(key.get()));
  return last_made_ = key.get().integer();
}

void Ledger::read(const KeyRow& row, BusinessKey& business_key) const {
  const char* problem = nullptr;
  if (row.key.is_null() && row.business_key.is_null()) {
    problem = " is missing";
  } else if (!type_.admits(row.key)) {
    problem = " has a key of the wrong type";
  } else if (!business_key.read(row.business_key) || business_key.is_blank()) {
    problem = " has an unreadable business key";
  } else if (compare(business_key.hash(), row.hash) != 0) {
    problem = " has a business key that does not match its hash";
  }
  if (problem != nullptr) throw Damaged(tables_.name_of(row.id) + problem);
}

// Outside a transaction each statement here sees a later state. In this order that does no harm.
void Ledger::refresh() {
  doubt();
  const std::int64_t data_version = tables_.data_version();
  tables_.check();
  const std::int64_t indexed = tables_.indexed();
  const std::int64_t last = tables_.last_id();
  if (indexed < 0 || indexed > last) throw Damaged(tables_.name_of(indexed) + " is missing");

  const bool usable = data_version == data_version_ && indexed == indexed_ && trusted_ >= indexed && trusted_ <= last;
  const std::int64_t kept = std::exchange(trusted_, kNothing);  // if anything below throws, nothing is kept
  if (usable) {
    cut_tail(kept);
  } else {
    start_afresh(indexed);
  }
  if (last_ < last) last_made_.reset();
  tables_.visit_range(last_, last, [&](const KeyRow& row) {
    read(row, stored_);
    tail_.push_back(cache_.put(stored_.identity(), row.key));
    width_ = stored_.width();
  });
  data_version_ = data_version;
  trusted_ = last_ = last;
  doubted_ = false;
}

void Ledger::start_afresh(std::int64_t indexed) {
  cache_ = KeyCache();
  tail_ = std::vector<std::uint32_t>();
  floor_ = indexed_ = last_ = indexed;
  probes_ = 0;
  width_ = 0;
  last_made_.reset();
  if (indexed == 0) return;
  // An index that has lost its rows would have us make a second key for every business key.
  bool listed = false;
  tables_.visit_range(indexed - 1, indexed, [&](const KeyRow& row) {
    read(row, stored_);
    width_ = stored_.width();
    cache_.put(stored_.identity(), row.key);
    tables_.visit_hash(row.hash, [&](const KeyRow& entry) { listed = listed || entry.id == indexed; });
  });
  if (!listed) throw Damaged(tables_.name_of(indexed) + " is not in the index");
}

void Ledger::cut_tail(std::int64_t last) {
  for (; last_ > last; --last_) {
    cache_.forget(tail_.back());
    tail_.pop_back();
    last_made_.reset();
  }
  if (last_ == 0) width_ = 0;
}

void Ledger::extend_index() {
  tables_.extend_index();
  if (trusted_ == last_ && tables_.indexed() == last_) {
    indexed_ = last_;
    tail_.clear();
  }
}

void Ledger::lock() {
  if (locked_) return;
  locked_ = true;
  doubt();
}

void Ledger::on_transaction(TransactionEvent event, int savepoint) {
  const auto depth = static_cast<std::size_t>(savepoint);  // -1, the start of the transaction, is beyond all
  switch (event) {
    case TransactionEvent::kBegin:
      return lock();
    case TransactionEvent::kSync:
      if (appended_ && tables_.last_id() - tables_.indexed() >= kLongestTail) extend_index();
      return;
    case TransactionEvent::kSavepoint:
      savepoints_.resize(depth + 1, trusted_);
      savepoints_[depth] = trusted_;
      return;
    case TransactionEvent::kRelease:
      return;
    case TransactionEvent::kRollbackTo:
      trusted_ = std::min(trusted_, depth < savepoints_.size() ? savepoints_[depth] : kNothing);
      return doubt();
    case TransactionEvent::kRollback:
      trusted_ = kNothing;
      [[fallthrough]];
    case TransactionEvent::kCommit:
      locked_ = appended_ = false;
      savepoints_.clear();
      return doubt();
  }
}

}  // namespace almanac
