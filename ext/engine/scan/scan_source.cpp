#include "engine/scan/scan_source.h"

#include <string_view>
#include <utility>

#include "engine/core/family.h"
#include "engine/scan/page_scan.h"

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
  std::string_view obstacle = config.parallel_scan ? "" : "parallel_scan is off in almanac_config";
  std::unique_ptr<ScanReader> pages;
  if (config.parallel_scan) pages = open_page_scan(plan, services, config.threads, services.interrupts, obstacle);
  if (plan.relation.kind != Relation::Kind::kOther && plan.where.empty()) {
    services.explain([&] {
      const std::string reason = obstacle.empty() ? "." : ", since " + std::string(obstacle) + ".";
      return "The table " + plan.relation.table +
             (pages ? " is read from its pages." : " is read through SQL" + reason);
    });
  }
  return pages ? std::move(pages) : open_sql_scan(plan, services);
}

std::unique_ptr<ScanReader> open_sql_scan(ScanPlan plan, const ScanServices& services) {
  return std::make_unique<ScanQuery>(std::move(plan), services, services.connection.config().threads);
}

}  // namespace almanac
