// Gives the rows of a column index's row groups, with the table's changes laid over them.
//
// The calling thread fetches a group's chunks, and any thread checks and decodes them: a column only once the sink asks
// for it, and only in the rows that it asks for. The rows of a damaged group are taken from the table.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/column_index/current_index.h"
#include "engine/scan/batch_ring.h"
#include "vector/encoder.h"

namespace almanac {

// What one scan wants of an index.
struct IndexRequest {
  std::vector<std::string> columns;    // in SQL
  std::vector<std::size_t> positions;  // of those, in the directory
  std::vector<Filter> hints;
  std::optional<RowSieve> sieve;
  std::size_t batch_rows;
  bool typed;

  // By its zone maps.
  bool may_match(const RowGroup& group) const;
};

class GroupReader {
 public:
  // All must outlive this object. The overlay has the request's columns.
  GroupReader(CurrentIndex& index, const IndexRequest& request, Overlay& overlay, const ScanServices& services,
              const BatchSink& sink);

  // Once. It includes the rows that were appended.
  void read_all();

 private:
  using Stretches = std::vector<RowStretch>;

  struct GroupSlot {
    const RowGroup* group = nullptr;  // null if only fresh rows are wanted
    std::vector<std::string> bytes;   // for each of distinct_
    OpenChunks chunks;                // for each column of the request
    std::vector<Stretches> batches;
    std::uint64_t first_row = 0;  // in the table
    std::uint64_t rows = 0;
  };

  // One thread's memory.
  class StretchDecoder final : public LateColumns {
   public:
    explicit StretchDecoder(std::size_t width) : batch_(width), typed_(width) {}
    // It lasts until the next call.
    const Batch& decode(const Stretches& stretches, const OpenChunks& chunks, const Overlay& overlay, bool typed);

    std::vector<LatestCodebook> codebooks;  // for each of distinct_

   private:
    void read(std::size_t position, Vector& out) override;
    void gather(std::size_t position, SelectionVector rows, Vector& out) override;

    const OpenChunks* chunks_ = nullptr;
    RowStretch stretch_ = {};
    DecodingSpace space_;
    Batch batch_;
    Batch typed_;
    BatchEncoder encoder_;
  };

  friend class BatchRing<GroupReader, GroupSlot>;
  bool take(GroupSlot& slot);
  static std::size_t bytes(const GroupSlot& slot);
  void read(GroupSlot& slot, Lane& lane);

  void fetch(const RowGroup& group, GroupSlot& slot);
  bool passes_sieve(const RowGroup& group, std::string& bytes);
  bool open(GroupSlot& slot, StretchDecoder& decoder) const;
  void give_in_turn(const Stretches& stretches, const OpenChunks& chunks);
  void give_from_table(std::uint64_t first_row, std::uint64_t end);

  CurrentIndex& index_;
  const IndexRequest& request_;
  Overlay& overlay_;
  const ScanServices& services_;
  const BatchSink& sink_;
  std::vector<std::size_t> distinct_;  // the request's positions, each once, and the sieve's first
  std::optional<RowSieve> sieve_;
  LatestCodebook sifted_codebook_;
  std::vector<StretchDecoder> decoders_;  // by thread

  std::size_t groups_taken_ = 0;
  std::uint64_t rows_taken_ = 0;
  std::unique_ptr<RowSource> table_rows_;
  std::uint64_t table_rows_passed_ = 0;
};

}  // namespace almanac
