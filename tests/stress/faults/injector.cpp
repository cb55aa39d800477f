#include "faults/injector.h"

#include <execinfo.h>

#include <cstdlib>

namespace stress {

constinit Injector injector;

void Injector::install() {
  install_faulty_allocator();
  install_faulty_vfs();
}

void Injector::plan(Fault fault) {
  fault_ = fault;
  requests_ = 0;
  depth_ = 0;
}

void Injector::watch(sqlite3* db) {
  const auto on_progress = [](void* watched) {
    if (!injector.refuses(Resource::kTime)) return 0;
    if (!injector.fault_.lasting) return 1;
    sqlite3_interrupt(static_cast<sqlite3*>(watched));
    return 0;
  };
  if (fault_.resource == Resource::kTime) sqlite3_progress_handler(db, 1, on_progress, db);
}

bool Injector::refuses(Resource resource) {
  if (!exposed_ || resource != fault_.resource) return false;
  const std::int64_t request = requests_++;
  if (request == fault_.at) depth_ = backtrace(frames_.data(), static_cast<int>(frames_.size()));
  return request == fault_.at || (fault_.lasting && fault_.at >= 0 && request > fault_.at);
}

std::string Injector::stack() const {
  std::string lines;
  char** places = backtrace_symbols(frames_.data(), depth_);
  for (int frame = 0; frame < depth_; ++frame) lines += "\n    " + std::string(places[frame]);
  std::free(places);
  return lines;
}

}  // namespace stress
