// What a query names, read from its tokens. SQLite tells that only to an authorizer, which is the application's to set.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "options/tokenizer.h"

namespace almanac {

bool is_one_of(const Token& token, std::initializer_list<std::string_view> words);

// A name where a table stands: in a FROM clause, or after IN.
struct TableReference {
  std::size_t first;  // its first token
  std::size_t last;   // the token of the name itself
  std::string schema;
  std::string name;
  bool is_common = false;  // declared by a WITH clause around it
};

struct SqlReferences {
  // `query` must be SQL that SQLite accepts.
  explicit SqlReferences(Tokens query);

  std::vector<TableReference> tables;
  // In lower case. It may list more than there is.
  std::vector<std::string> functions;
  // What depends on the clock or on the machine's time zone, as written, such as date('now'). Empty if nothing does.
  std::string clock;
  bool names_rowid = false;
  // In a string, which may be the options of a function that then reads the table.
  bool names_calendar_table = false;
};

// The SELECT in the text that SQLite keeps of a view.
Tokens query_of_view(Tokens create_view);

}  // namespace almanac
