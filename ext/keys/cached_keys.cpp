#include "keys/cached_keys.h"

#include <algorithm>
#include <utility>

namespace almanac {
namespace {

// A commit leaves fewer rows than this outside the index.
constexpr std::int64_t kLongestTail = 256;

}  // namespace

Value CachedKeys::find(BusinessKey& business_key) {
  catch_up();
  Value key = cache_.find(business_key.identity());
  if (!key.is_null()) return key;
  if (!locked_ && tables_.data_version() != data_version_) {
    refresh();
    key = cache_.find(business_key.identity());
  }
  require_width(business_key);
  return key.is_null() && floor_ > 0 && !business_key.is_blank() ? probe(business_key) : key;
}

void CachedKeys::require_width(BusinessKey& business_key) const {
  if (fits(business_key)) return;
  throw Error("its business keys have " + std::to_string(width_) + (width_ == 1 ? " field" : " fields") + ", but " +
              describe(business_key.json()) + " has " + std::to_string(business_key.width()) +
              "; give the same fields each time, or use another store");
}

Value CachedKeys::probe(BusinessKey& business_key) {
  if (++probes_ > floor_ / kRowsPerProbe && cache_.has_room_for(floor_)) {
    load_all();
    if (const Value key = cache_.find(business_key.identity()); floor_ == 0 || !key.is_null()) return key;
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

void CachedKeys::load_all() {
  change_cache([&] {
    tables_.visit_range(0, floor_, [&](const KeyRow& row) {
      if (!cache_.is_full()) remember(row);
    });
  });
  if (!cache_.is_full()) floor_ = 0;
}

// Returns its slot. Erased rows share one, under an identity that no business key has.
std::uint32_t CachedKeys::remember(const KeyRow& row) {
  if (row.is_erased()) return cache_.put({}, {});
  read(row, stored_);
  width_ = stored_.width();
  return cache_.put(stored_.identity(), row.key);
}

Value CachedKeys::append(BusinessKey& business_key, Value key, std::int64_t alias, bool made) {
  if (!append_row(business_key.identity(), {last_ + 1, key, alias, made, business_key.json(), business_key.hash()}))
    return {};
  width_ = business_key.width();
  if (made && key.is_integer()) last_made_ = key.integer();
  return cache_.key(tail_.back());
}

bool CachedKeys::append_erased(Value key) {
  return append_row({}, {.id = last_ + 1, .key = key, .business_key = Value::of_text(""), .hash = Value::of_text("")});
}

void CachedKeys::make_room() {
  if (!cache_.is_full()) return;
  extend_index();
  trusted_ = kNothing;
  refresh();
}

std::int64_t CachedKeys::make_all(std::size_t count, const std::function<BusinessKey&(std::size_t)>& business_key,
                                  const std::function<Value()>& choose) {
  catch_up();
  make_room();
  const std::int64_t before = last_;
  change_cache([&] {
    std::vector<std::size_t> rows;
    for (std::size_t i = 0; i < count; ++i) {
      BusinessKey& fields = business_key(i);
      require_width(fields);
      if (fields.is_blank()) continue;
      rows.push_back(i);
      cache_.stage(fields.identity());
    }
    std::vector<std::uint32_t> slots(rows.size());
    cache_.place_staged(slots);
    tables_.start_queue();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (!cache_.key(slots[i]).is_null()) continue;
      BusinessKey& fields = business_key(rows[i]);
      if (floor_ > 0 && !probe(fields).is_null()) continue;
      const Value key = choose();
      appended_ = true;
      tables_.queue({last_ + 1, key, 0, true, fields.json(), fields.hash()});
      cache_.set(slots[i], key);
      tail_.push_back(slots[i]);
      if (trusted_ == last_) ++trusted_;
      ++last_;
      width_ = fields.width();
      if (key.is_integer()) last_made_ = key.integer();
    }
    tables_.flush();
  });
  return last_ - before;
}

bool CachedKeys::append_row(std::string_view identity, const KeyRow& row) {
  make_room();
  if (row.id != last_ + 1) return false;
  bool inserted = false;
  change_cache([&] {
    appended_ = true;
    inserted = tables_.insert(row);
    if (!inserted) return;
    tail_.push_back(cache_.put(identity, row.key));
    if (trusted_ == last_) ++trusted_;
    ++last_;
  });
  if (!inserted) doubt();
  return inserted;
}

std::int64_t CachedKeys::erase(Value key) {
  std::int64_t count = 0;
  erased_ = true;
  change_cache([&] {
    tables_.visit_key(key, [&](const KeyRow& row) {
      if (row.is_erased()) return;
      read(row, stored_);
      cache_.forget(stored_.identity());
      ++count;
    });
    if (count == 0) return;
    tables_.migrate();
    tables_.erase(key);
  });
  return count;
}

std::optional<std::int64_t> CachedKeys::last_made() {
  if (last_made_) return last_made_;
  const OwnedValue key = tables_.last_made();
  if (key.get().is_null()) return std::nullopt;
  if (!type_.admits(key.get())) throw Damaged("the last key is " + describe(key.get()));
  return last_made_ = key.get().integer();
}

void CachedKeys::read(const KeyRow& row, BusinessKey& business_key) const {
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
void CachedKeys::refresh() {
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
  tables_.visit_range(last_, last, [&](const KeyRow& row) { tail_.push_back(remember(row)); });
  cache_.fit_to(memory_.limit());
  data_version_ = data_version;
  trusted_ = last_ = last;
  doubted_ = false;
}

void CachedKeys::start_afresh(std::int64_t indexed) {
  ++generation_;
  cache_ = KeyCache();
  tail_ = std::vector<std::uint32_t>();
  floor_ = indexed_ = last_ = indexed;
  probes_ = 0;
  width_ = 0;
  last_made_.reset();
  if (indexed == 0) return;
  // An index that has lost its rows would have us make a second key for every business key.
  tables_.visit_range(indexed - 1, indexed, [](const KeyRow& /*row*/) {});
  tables_.visit_last_kept(indexed, [&](const KeyRow& row) {
    remember(row);
    bool listed = false;
    tables_.visit_hash(row.hash, [&](const KeyRow& entry) { listed = listed || entry.id == row.id; });
    if (!listed) throw Damaged(tables_.name_of(row.id) + " is not in the index");
  });
}

void CachedKeys::cut_tail(std::int64_t last) {
  for (; last_ > last; --last_) {
    cache_.forget(tail_.back());
    tail_.pop_back();
    last_made_.reset();
  }
  if (last_ == 0) width_ = 0;
}

void CachedKeys::extend_index() {
  tables_.extend_index();
  if (trusted_ == last_ && tables_.indexed() == last_) {
    indexed_ = last_;
    tail_.clear();
  }
}

// Before SQLite sets changes() for the statement, which saves the commit from counting that up again. Each such batch
// is at least as large as all before it, or many statements would fill the index in random order.
void CachedKeys::finish_statement() {
  const std::int64_t waiting = last_ - indexed_;
  if (!appended_ || doubted_ || waiting < std::max(kLongestTail, indexed_early_) || !tables_.is_in_write()) return;
  extend_index();
  indexed_early_ += waiting;
}

void CachedKeys::lock() {
  if (locked_) return;
  locked_ = true;
  doubt();
}

void CachedKeys::on_transaction(TransactionEvent event, int savepoint) {
  const auto depth = static_cast<std::size_t>(savepoint);  // -1, the start of the transaction, is beyond all
  switch (event) {
    case TransactionEvent::kBegin:
      return lock();
    case TransactionEvent::kSync:
      if (appended_ && tables_.last_id() - tables_.indexed() >= kLongestTail)
        tables_.keeping_changes([&] { extend_index(); });
      return;
    case TransactionEvent::kSavepoint:
      savepoints_.resize(depth + 1, trusted_);
      savepoints_[depth] = trusted_;
      return;
    case TransactionEvent::kRelease:
      return finish_statement();
    case TransactionEvent::kRollbackTo:
      ++generation_;
      trusted_ = std::min(trusted_, depth < savepoints_.size() && !erased_ ? savepoints_[depth] : kNothing);
      return doubt();
    case TransactionEvent::kRollback:
      ++generation_;
      trusted_ = kNothing;
      [[fallthrough]];
    case TransactionEvent::kCommit:
      locked_ = appended_ = erased_ = false;
      indexed_early_ = 0;
      savepoints_.clear();
      return doubt();
  }
}

}  // namespace almanac
