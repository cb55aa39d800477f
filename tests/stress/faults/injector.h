// Makes the n-th allocation, I/O call, growth of a file or instruction fail, by standing in for SQLite's allocator,
// C++'s operator new and the VFS.
#pragma once

#include <sqlite3.h>

#include <array>
#include <cstdint>
#include <string>

namespace stress {

enum class Resource : std::uint8_t { kMemory, kIo, kDisk, kTime };

struct Fault {
  Resource resource = Resource::kMemory;
  std::int64_t at = -1;  // how many requests succeed first; negative for all
  bool lasting = false;  // all later requests fail too
};

class Injector {
 public:
  // It hides one of SQLite's own, since almanac reads pages through no other.
  static constexpr const char* kVfs = "unix-excl";

  // Precondition: SQLite has not been used yet.
  void install();

  // Counts from zero again. The fault applies only within exposed().
  void plan(Fault fault);
  void disarm() { fault_.at = -1; }
  template <class Work>
  auto exposed(const Work& work) {
    exposed_ = true;
    const auto result = work();
    exposed_ = false;
    return result;
  }
  // Under a lasting fault of kTime the connection is interrupted; under a passing one its progress handler objects.
  void watch(sqlite3* db);

  // Counts a request, and tells whether it must fail.
  bool refuses(Resource resource);
  std::int64_t requests() const { return requests_; }
  // Where the fault first struck, as places for addr2line.
  std::string stack() const;

  std::int64_t live_allocations = 0;

 private:
  Fault fault_;
  bool exposed_ = false;
  std::int64_t requests_ = 0;
  std::array<void*, 40> frames_{};
  int depth_ = 0;
};

extern Injector injector;

void install_faulty_allocator();
void install_faulty_vfs();

}  // namespace stress
