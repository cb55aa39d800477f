#include "keys/hasher.h"

#include <md5.h>
#include <sha1.h>
#include <sha2.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <vector>

#include "values/error.h"
#include "values/text.h"

namespace almanac {
namespace {

// In the order of Algorithm.
constexpr std::array<std::string_view, 9> kAlgorithmNames{"xxh128", "xxh64", "md5", "sha1",       "sha256",
                                                          "sha512", "plain", "dbt", "automate_dv"};

// The three steps that each of libmd's digests takes.
template <class Context>
void run_libmd(void (*start)(Context*), void (*update)(Context*, const std::uint8_t*, std::size_t),
               void (*finish)(std::uint8_t*, Context*), std::string_view bytes, std::uint8_t* digest) {
  Context context;
  start(&context);
  update(&context, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  finish(digest, &context);
}

// A real has the fewest digits that give it back; SQLite's own CAST differs between releases.
std::string as_text(Value field) { return field.has_bytes() ? std::string(field.bytes()) : literal(field); }

}  // namespace

Algorithm algorithm_named(std::string_view name) {
  for (std::size_t i = 0; i < kAlgorithmNames.size(); ++i) {
    if (same_name(name, kAlgorithmNames[i])) return static_cast<Algorithm>(i);
  }
  const std::vector<std::string> names(kAlgorithmNames.begin(), kAlgorithmNames.end());
  throw Error("unknown algorithm " + describe(Value::of_text(name)) + "; " + suggest(name, names));
}

Value Hasher::hash(Row fields) {
  switch (algorithm_) {
    case Algorithm::kPlain:
      return plain(fields);
    case Algorithm::kDbt:
      return dbt(fields);
    case Algorithm::kAutomateDv:
      return automate_dv(fields);
    default:
      return hash_encoded(encoder_.encode(fields));
  }
}

Value Hasher::hash_encoded(std::string_view encoded) {
  if (algorithm_ < Algorithm::kPlain) return Value::of_blob(digest(algorithm_, encoded));
  const Value result = hash(decode_fields(encoded));
  return result.is_null() ? Value::of_blob("") : result;
}

std::string_view Hasher::digest(Algorithm algorithm, std::string_view bytes) {
  std::uint8_t* out = digest_.data();
  const auto first = [out](std::size_t size) { return std::string_view(reinterpret_cast<const char*>(out), size); };
  switch (algorithm) {
    case Algorithm::kXxh128:
      XXH128_canonicalFromHash(reinterpret_cast<XXH128_canonical_t*>(out), XXH3_128bits(bytes.data(), bytes.size()));
      return first(sizeof(XXH128_canonical_t));
    case Algorithm::kXxh64:
      XXH64_canonicalFromHash(reinterpret_cast<XXH64_canonical_t*>(out), XXH64(bytes.data(), bytes.size(), 0));
      return first(sizeof(XXH64_canonical_t));
    case Algorithm::kSha1:
      run_libmd(SHA1Init, SHA1Update, SHA1Final, bytes, out);
      return first(SHA1_DIGEST_LENGTH);
    case Algorithm::kSha256:
      run_libmd(SHA256Init, SHA256Update, SHA256Final, bytes, out);
      return first(SHA256_DIGEST_LENGTH);
    case Algorithm::kSha512:
      run_libmd(SHA512Init, SHA512Update, SHA512Final, bytes, out);
      return first(SHA512_DIGEST_LENGTH);
    default:
      run_libmd(MD5Init, MD5Update, MD5Final, bytes, out);
      return first(MD5_DIGEST_LENGTH);
  }
}

Value Hasher::plain(Row fields) {
  text_.clear();
  for (const Value field : fields) text_.append(text_.empty() ? "" : ",").append(literal(field));
  return Value::of_text(text_);
}

Value Hasher::dbt(Row fields) {
  text_.clear();
  for (const Value& field : fields) {
    if (&field != fields.data()) text_ += '-';
    text_ += field.is_null() ? "_dbt_utils_surrogate_key_null_" : as_text(field);
  }
  const std::string_view md5 = digest(Algorithm::kMd5, text_);
  text_.clear();
  append_hex(text_, md5);
  return Value::of_text(text_);
}

Value Hasher::automate_dv(Row fields) {
  text_.clear();
  bool any = false;
  for (const Value field : fields) {
    // Only spaces are trimmed, as by SQL's TRIM.
    std::string text = field.is_null() ? "" : to_upper(as_text(field));
    text.erase(text.find_last_not_of(' ') + 1);
    text.erase(0, text.find_first_not_of(' '));
    any = any || !text.empty();
    if (!text_.empty()) text_ += "||";
    text_ += text.empty() ? "^^" : text;
  }
  return any ? Value::of_blob(digest(Algorithm::kMd5, text_)) : Value{};
}

}  // namespace almanac
