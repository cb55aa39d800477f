#include "engine/execution/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>
#include <vector>

namespace almanac {
namespace {

// The folders whose limits apply: the process's control group and those above it, in the layout of version 2, and the
// container's own for `controller` in that of version 1.
std::vector<std::string> control_groups(const std::string& controller) {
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
  cpu_set_t allowed;
  std::int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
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
  const std::int64_t pages = sysconf(_SC_PHYS_PAGES);
  std::int64_t bytes = pages > 0 ? pages * sysconf(_SC_PAGESIZE) : std::numeric_limits<std::int64_t>::max();
  for (const std::string& folder : control_groups("memory")) {
    for (const char* name : {"/memory.max", "/memory.limit_in_bytes"}) {
      for (const std::int64_t limit : numbers_in(folder + name)) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

}  // namespace almanac
