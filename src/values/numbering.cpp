#include "values/numbering.h"

#include "values/error.h"

namespace almanac {
namespace {

// Sixteen places for a key take no more memory than the hash table would. A table that is not large may have more.
std::uint64_t widest_window(std::size_t keys) {
  constexpr std::uint64_t kOnTrust = 2048;
  constexpr std::uint64_t kMostExtra = 1 << 20;
  const std::uint64_t places = std::uint64_t{16} * keys;
  return std::min<std::uint64_t>(kOnTrust + places + std::min(places, kMostExtra), SIZE_MAX / 16);
}

}  // namespace

std::uint32_t Numbering::append(std::uint64_t key) {
  if (size() == kNone - 1) throw Error("more than the limit of 4 billion cells in memory; filter the input");
  keys_.push_back(key);
  return size() - 1;
}

std::uint32_t Numbering::number_other(std::uint64_t note) {
  if (others_.size() < size()) others_.resize(size());
  others_.push_back(true);
  return append(note);
}

void Numbering::place(std::uint32_t number) {
  const std::uint64_t key = keys_[number];
  if (key - base_ < window_.size()) {
    window_[static_cast<std::size_t>(key - base_)] = number;
  } else {
    scattered_.emplace(key, number);
  }
}

std::uint32_t Numbering::enter(std::uint64_t key) {
  const std::uint32_t number = append(key);
  place(number);
  if (scattered_.size() <= next_choice_) return number;
  if (choose_window()) {
    enter_all();
  } else {
    put_off_choice();
  }
  return number;
}

// Each choice goes through all keys, so the next waits until a share of them is scattered.
void Numbering::put_off_choice() { next_choice_ = scattered_.size() + scattered_.size() / 2 + size() / 128; }

// It takes in all keys; or else all but a few, such as 999999 for an unknown customer. There is room to spare on each
// side that the keys have outgrown. False, with the window as it was, if they lie too far apart.
bool Numbering::choose_window() {
  constexpr std::size_t kSampled = 128;
  std::int64_t least = INT64_MAX;
  std::int64_t greatest = INT64_MIN;
  std::size_t count = 0;
  std::vector<std::int64_t> sample;
  for (std::uint32_t number = 0, next_sampled = 0; number < size(); ++number) {
    if (is_other(number)) continue;
    const auto key = static_cast<std::int64_t>(keys_[number]);
    least = std::min(least, key);
    greatest = std::max(greatest, key);
    ++count;
    if (number < next_sampled) continue;
    sample.push_back(key);
    next_sampled = number + std::min<std::uint32_t>(size() / kSampled, size() - number - 1) + 1;
  }
  const auto width = [&] { return static_cast<std::uint64_t>(greatest) - static_cast<std::uint64_t>(least); };
  if (count == 0) return false;
  if (width() >= widest_window(count)) {
    std::ranges::sort(sample);
    least = sample[sample.size() / 32];
    greatest = sample[sample.size() - 1 - sample.size() / 32];
    if (width() >= widest_window(count) || scattered_.size() < count / 8) return false;
  }
  const auto spare_beyond = [&](std::int64_t edge) {
    return static_cast<std::uint64_t>(edge) - base_ < window_.size() ? width() / 8 : width() / 2 + 16;
  };
  const std::uint64_t below = spare_beyond(least);
  const std::uint64_t places = below + width() + 1 + spare_beyond(greatest);
  base_ = static_cast<std::uint64_t>(least) - below;
  window_ = std::vector<std::uint32_t>();
  window_.resize(static_cast<std::size_t>(places), kNone);
  return true;
}

void Numbering::enter_all() {
  scattered_ = {};
  for (std::uint32_t number = 0; number < size(); ++number) {
    if (!is_other(number)) place(number);
  }
  put_off_choice();
}

}  // namespace almanac
