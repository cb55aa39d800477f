#include "engine/scan/scan_source.h"

#include "engine/scan/page_scan.h"
#include "engine/table/family.h"

namespace almanac {

std::unique_ptr<ScanReader> open_scan(const ScanPlan& plan, const ScanServices& services) {
  for (const Family& family : services.connection.families()) {
    if (family.scan_source == nullptr) continue;
    if (std::unique_ptr<ScanReader> reader = family.scan_source->open(plan, services)) return reader;
  }
  return open_table_scan(plan, services);
}

std::unique_ptr<ScanReader> open_table_scan(const ScanPlan& plan, const ScanServices& services) {
  const ConnectionConfig& config = services.connection.config();
  if (config.parallel_scan) {
    if (auto pages = open_page_scan(plan, services, config.threads, services.interrupts)) return pages;
  }
  return std::make_unique<ScanQuery>(plan, services);
}

}  // namespace almanac
