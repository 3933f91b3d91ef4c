#include "assay/engine/ops/indexing.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings indexing_table() {
  return {
      {"subscript", subscript},
      {"assign", assign},
      {"index_select", index_select},
      {"gather", gather},
      {"scatter", scatter},
      {"scatter_add", scatter_add},
      {"scatter_reduce", scatter_reduce},
      {"index_add", index_add},
      {"index_fill", index_fill},
      {"index_put", index_put},
  };
}

}  // namespace assay::engine
