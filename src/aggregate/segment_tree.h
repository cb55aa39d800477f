// Summaries of changing sets and of ranges, at O(log n) per operation and with no subtraction, so that a value that
// has left leaves no residue. `Summary` is default constructible as "nothing" and has a merge() that commutes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace almanac {

template <class Summary>
class SegmentTree {
 public:
  SegmentTree() = default;
  // leaf(i) gives the i-th of `count` summaries.
  template <class Leaf>
  SegmentTree(std::size_t count, const Leaf& leaf) : nodes_(2 * count) {
    for (std::size_t i = 0; i < count; ++i) nodes_[count + i] = leaf(i);
    for (std::size_t node = count; node-- > 1;) refresh(node);
  }

  std::size_t size() const { return nodes_.size() / 2; }
  const Summary& operator[](std::size_t i) const { return nodes_[size() + i]; }
  Summary total() const { return nodes_.empty() ? Summary{} : nodes_[1]; }

  void set(std::size_t i, const Summary& summary) {
    nodes_[size() + i] = summary;
    for (std::size_t node = (size() + i) / 2; node > 0; node /= 2) refresh(node);
  }

  // Of the leaves from `first` up to `last`.
  Summary range(std::size_t first, std::size_t last) const {
    Summary all{};
    for (first += size(), last += size(); first < last; first /= 2, last /= 2) {
      if (first % 2 == 1) all.merge(nodes_[first++]);
      if (last % 2 == 1) all.merge(nodes_[--last]);
    }
    return all;
  }

 private:
  void refresh(std::size_t node) {
    nodes_[node] = nodes_[2 * node];
    nodes_[node].merge(nodes_[2 * node + 1]);
  }

  std::vector<Summary> nodes_;  // node n summarises 2n and 2n + 1; the second half are the leaves
};

// Its memory follows the most members that it has had at one time.
template <class Summary>
class SummarySet {
 public:
  // Returns what remove() takes.
  std::uint32_t add(const Summary& member) {
    auto slot = static_cast<std::uint32_t>(members_++);
    if (!vacated_.empty()) {
      slot = vacated_.back();
      vacated_.pop_back();
    } else if (slot == tree_.size()) {
      tree_ = {std::max<std::size_t>(2 * tree_.size(), 1),
               [&](std::size_t i) { return i < slot ? tree_[i] : Summary{}; }};
    }
    tree_.set(slot, member);
    return slot;
  }

  void remove(std::uint32_t slot) {
    tree_.set(slot, {});
    vacated_.push_back(slot);
    // Slots decide the order of merging, in which one key must not depend on those before it.
    if (--members_ == 0) vacated_.clear();
  }

  Summary total() const { return tree_.total(); }

 private:
  SegmentTree<Summary> tree_;
  std::vector<std::uint32_t> vacated_;
  std::size_t members_ = 0;
};

}  // namespace almanac
