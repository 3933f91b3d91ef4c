#pragma once

#include <optional>

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

enum class LossReduction { mean, sum, none, batchmean };

Tensor mse_loss(const Tensor& x, const Tensor& target,
                LossReduction reduction = LossReduction::mean);
/// The classes lie along axis 1, or along a vector. `target` holds a class for each place, in i64,
/// or probabilities like `logits`. With classes, a mean divides by the sum of their weights.
Tensor cross_entropy(const Tensor& logits, const Tensor& target,
                     const std::optional<Tensor>& weight = {}, std::int64_t ignore_index = -100,
                     LossReduction reduction = LossReduction::mean,
                     const Number& label_smoothing = 0.0);
Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        const std::optional<Tensor>& weight = {},
                                        LossReduction reduction = LossReduction::mean,
                                        const std::optional<Tensor>& pos_weight = {});

/// `cross_entropy` of logarithms of probabilities, with classes in i64.
Tensor nll_loss(const Tensor& x, const Tensor& target, const std::optional<Tensor>& weight = {},
                std::int64_t ignore_index = -100, LossReduction reduction = LossReduction::mean);
/// t·(log t - x). Only this loss takes `batchmean`, which divides by the first size of `x`.
Tensor kl_div(const Tensor& x, const Tensor& target, LossReduction reduction = LossReduction::mean,
              bool log_target = false);
/// d²/2β where |d| < β, and further out |d| - β/2.
Tensor smooth_l1_loss(const Tensor& x, const Tensor& target,
                      LossReduction reduction = LossReduction::mean, const Number& beta = 1.0);

}  // namespace assay::engine
