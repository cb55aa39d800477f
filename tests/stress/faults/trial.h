// One step under one fault, and the judgement of what came of it.
#pragma once

#include <filesystem>
#include <string>

#include "client/client.h"
#include "faults/injector.h"
#include "faults/scenario.h"

namespace stress {

// How the host runs the step.
struct Manner {
  bool in_transaction;
  bool wal;
  bool by_pages;  // where a table can be read so
};

class Trials {
 public:
  // Runs the step without a fault, to learn what is right. The file `start` is only ever copied.
  Trials(const std::filesystem::path& start, Step step, Manner manner, Resource resource);

  // How many times the step asks for the resource.
  std::int64_t requests() const { return requests_; }

  // What went wrong under the fault, if anything. The step must succeed with the right rows, or fail with the fault's
  // own result code and leave the database as before or as after; then the same connection must be able to do it
  // right; and when that closes, every allocation must have been released.
  std::string problem_under(Fault fault) const;

 private:
  struct Outcome {
    int code;
    std::string message;
    Rows rows;
  };

  std::filesystem::path fresh_copy() const;
  void prepare(const Client& client, Fault fault) const;
  Outcome attempt(const Client& client) const;
  std::string judge(Fault fault) const;

  Scratch scratch_;
  Step step_;
  Manner manner_;
  Rows before_;
  Rows after_;
  Rows answer_;
  std::int64_t requests_ = 0;
};

}  // namespace stress
