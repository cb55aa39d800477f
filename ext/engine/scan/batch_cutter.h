// ScanReader::read_batches(), for a reader that has its rows one by one; and the reverse.
#pragma once

#include <cstddef>

#include "engine/core/scan_request.h"

namespace almanac {

struct BatchCuts {
  std::size_t width;
  std::size_t batch_rows;
  bool typed;
  // With more than one, the others type the batches and take them through their lanes, while the calling one reads on.
  int threads = 1;
};

void cut_into_batches(ScanReader& reader, const BatchCuts& cuts, const BatchSink& sink);
void split_into_rows(ScanReader& reader, std::size_t width, const Sink& sink);

}  // namespace almanac
