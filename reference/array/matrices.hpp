#pragma once

// Arrays of rank 2, and batches of them.

#include "assay/reference/array/array.hpp"

namespace assay::reference {

Array transposed(const Array& x);
Array times(const Array& a, const Array& b);
/// `a`, whose derivatives are those of a function of Hermitian matrices.
Array hermitian(const Array& a);
/// `f` of the matrices that broadcasting lines up. Each of its results has the shape `each`.
Array map_matrices(const std::vector<Array>& operands, const Shape& each,
                   const std::function<Array(const std::vector<Array>&)>& f);

/// True to 128 bits, as constants of the matrix's dtype, by Gauss-Jordan elimination with row
/// exchanges. Throws NotModelled if there is none.
Array true_inverse(const Array& a, bool is_triangular);

/// The product of the true values, as constants.
Array true_product(const Array& a, const Array& b);

}  // namespace assay::reference
