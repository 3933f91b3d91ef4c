#pragma once

#include <optional>
#include <vector>

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

// Views, which share storage and copy nothing.

/// One size may be -1. It is a view whenever strides can express it, and otherwise a copy.
Tensor reshape(const Tensor& x, const Shape& shape);
/// A view whenever `reshape` is.
Tensor flatten(const Tensor& x, std::int64_t start_dim = 0, std::int64_t end_dim = -1);
Tensor permute(const Tensor& x, const Shape& dims);
Tensor transpose(const Tensor& x, std::int64_t dim0, std::int64_t dim1);
/// Drops every axis of size 1.
Tensor squeeze(const Tensor& x);
/// Drops those of `dims` that have size 1.
Tensor squeeze(const Tensor& x, const Shape& dims);
Tensor unsqueeze(const Tensor& x, std::int64_t dim);
/// A size of -1 keeps that axis as it is.
Tensor expand(const Tensor& x, const Shape& sizes);
Tensor narrow(const Tensor& x, std::int64_t dim, std::int64_t start, std::int64_t length);
Tensor select(const Tensor& x, std::int64_t dim, std::int64_t index);
/// The diagonal becomes the last axis.
Tensor diagonal(const Tensor& x, std::int64_t offset = 0, std::int64_t dim1 = 0,
                std::int64_t dim2 = 1);
/// Windows of `size` elements, `step` apart, each along a new last axis.
Tensor unfold(const Tensor& x, std::int64_t dim, std::int64_t size, std::int64_t step);
/// Pieces of `size` along `dim`, of which the last may be shorter.
std::vector<Tensor> split(const Tensor& x, std::int64_t size, std::int64_t dim = 0);
std::vector<Tensor> split_with_sizes(const Tensor& x, const Shape& sizes, std::int64_t dim = 0);

/// Whether the elements lie in row-major order without gaps.
bool is_contiguous(const Tensor& x);

// Copies.

/// `x` itself if it is contiguous already.
Tensor contiguous(const Tensor& x);
Tensor flip(const Tensor& x, const Shape& dims);
/// Without `dims`, it rolls the flattened tensor.
Tensor roll(const Tensor& x, const Shape& shifts, const Shape& dims = {});
Tensor repeat(const Tensor& x, const Shape& repeats);
/// A tensor of shape [0] fits any other, and counts only towards the dtype.
Tensor cat(const std::vector<Tensor>& tensors, std::int64_t dim = 0);
Tensor stack(const std::vector<Tensor>& tensors, std::int64_t dim = 0);
Tensor tril(const Tensor& x, std::int64_t diagonal = 0);
Tensor triu(const Tensor& x, std::int64_t diagonal = 0);
/// [..., c·r·r, h, w] as [..., c, h·r, w·r].
Tensor pixel_shuffle(const Tensor& x, std::int64_t r);

enum class Padding { constant, reflect, replicate, circular };

/// `widths` has a pair (before, after) for each padded axis, from the last. Negative ones crop.
Tensor pad(const Tensor& x, const Shape& widths, Padding mode = Padding::constant,
           const std::optional<Number>& value = {});

}  // namespace assay::engine
