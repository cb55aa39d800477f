// libFuzzer's entry points. `fuzz --target=times [libFuzzer's arguments]` runs one target.
#include <array>
#include <cstdint>
#include <string>
#include <utility>

#include "targets.h"

namespace almanac::fuzz {
namespace {

using Target = void (*)(std::string_view);
constexpr std::array<std::pair<std::string_view, Target>, 9> kTargets{{{"options", options},
                                                                       {"times", times},
                                                                       {"numbers", numbers},
                                                                       {"key_json", key_json},
                                                                       {"expressions", expressions},
                                                                       {"pages", pages},
                                                                       {"chunks", chunks},
                                                                       {"settings", settings},
                                                                       {"definitions", definitions}}};
Target chosen = nullptr;

}  // namespace
}  // namespace almanac::fuzz

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  using namespace almanac::fuzz;
  for (const auto& [name, target] : kTargets) {
    if (*count > 1 && (*arguments)[1] == "--target=" + std::string(name)) chosen = target;
  }
  require(chosen != nullptr, "the first argument is --target=NAME, with the name of a file in tests/fuzz/seeds");
  load_extension();  // now, so that libFuzzer sees its counters
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  almanac::fuzz::chosen({reinterpret_cast<const char*>(data), size});
  return 0;
}
