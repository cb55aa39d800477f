// Hashes of lists of fields, the same on every platform and in every release.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "values/fields.h"
#include "values/value.h"

namespace almanac {

enum class Algorithm : std::uint8_t { kXxh128, kXxh64, kMd5, kSha1, kSha256, kSha512, kPlain, kDbt, kAutomateDv };

// In any letter case. Throws for an unknown name.
Algorithm algorithm_named(std::string_view name);

class Hasher {
 public:
  explicit Hasher(Algorithm algorithm) : algorithm_(algorithm) {}

  // A blob; text under plain and dbt; NULL under automate_dv when every field is empty. It lasts until the next call.
  Value hash(Row fields);

  // The same for all lists of fields that have one encoding, and never NULL. `encoded` is that encoding.
  Value hash_encoded(std::string_view encoded);

 private:
  std::string_view digest(Algorithm algorithm, std::string_view bytes);
  Value plain(Row fields);
  Value dbt(Row fields);
  Value automate_dv(Row fields);

  Algorithm algorithm_;
  FieldEncoder encoder_;
  std::string text_;
  std::array<std::uint8_t, 64> digest_{};
};

}  // namespace almanac
