#include "engine/runtime/machine.h"

#ifdef _WIN32
#include <windows.h>
#else
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

#include <algorithm>
#include <fstream>
#include <limits>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace almanac {
namespace {

#ifdef __linux__
constexpr bool kIsLinux = true;
#else
constexpr bool kIsLinux = false;
#endif

#ifdef _WIN32
// The library is never unloaded. Windows has no linker option for that.
[[maybe_unused]] const bool is_pinned = [] {
  HMODULE library = nullptr;
  return GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                            reinterpret_cast<const char*>(&kIsLinux), &library) != 0;
}();
#endif

std::int64_t machine_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::thread::hardware_concurrency();
}

std::int64_t machine_memory() {
#ifdef _WIN32
  MEMORYSTATUSEX status{.dwLength = sizeof status};
  if (GlobalMemoryStatusEx(&status) != 0) return static_cast<std::int64_t>(status.ullTotalPhys);
#elif !defined(__EMSCRIPTEN__)  // whose memory grows until the host refuses
  if (const std::int64_t pages = sysconf(_SC_PHYS_PAGES); pages > 0) return pages * sysconf(_SC_PAGESIZE);
#endif
  return std::numeric_limits<std::int64_t>::max();
}

// The folders whose limits apply: the process's control group and those above it, in the layout of version 2, and the
// container's own for `controller` in that of version 1. Only Linux has any.
std::vector<std::string> control_groups(const std::string& controller) {
  if (!kIsLinux) return {};
  const std::string root = "/sys/fs/cgroup";
  std::vector<std::string> folders{root, root + "/" + controller};
  std::ifstream memberships("/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    if (!line.starts_with("0::/")) continue;
    for (std::string path = line.substr(3); path.size() > 1; path.resize(path.rfind('/')))
      folders.push_back(root + path);
  }
  return folders;
}

// Those that a file starts with. "max", for no limit, is none.
std::vector<std::int64_t> numbers_in(const std::string& path) {
  std::vector<std::int64_t> numbers;
  std::ifstream file(path);
  for (std::int64_t number = 0; file >> number && number > 0;) numbers.push_back(number);
  return numbers;
}

}  // namespace

int usable_cores() {
  std::int64_t cores = machine_cores();
  for (const std::string& folder : control_groups("cpu")) {
    std::vector<std::int64_t> share;  // a quota, and its period
    for (const char* name : {"/cpu.max", "/cpu.cfs_quota_us", "/cpu.cfs_period_us"}) {
      for (const std::int64_t number : numbers_in(folder + name)) share.push_back(number);
    }
    if (share.size() == 2) cores = std::min(cores, (share[0] + share[1] - 1) / share[1]);
  }
  return static_cast<int>(std::max<std::int64_t>(cores, 1));
}

std::int64_t usable_memory() {
  std::int64_t bytes = machine_memory();
  for (const std::string& folder : control_groups("memory")) {
    for (const char* name : {"/memory.max", "/memory.limit_in_bytes"}) {
      for (const std::int64_t limit : numbers_in(folder + name)) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

void prefer_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t size) {
#ifdef __linux__
  constexpr std::size_t kHugePage = 2 << 20;
  if (std::align(kHugePage, kHugePage, block, size) != nullptr)
    madvise(block, size / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
}

}  // namespace almanac
