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
      {"index_copy", index_copy},
      {"take_along_dim", take_along_dim},
      {"slice_scatter", slice_scatter},
      {"select_scatter", select_scatter},
      {"diagonal_scatter", diagonal_scatter},
      {"masked_scatter", masked_scatter},
      {"repeat_interleave", repeat_interleave},
      {"nonzero", nonzero},
      {"one_hot", one_hot},
  };
}

}  // namespace assay::engine
