#include "assay/engine/autograd/walk.hpp"

#include <algorithm>
#include <memory_resource>
#include <optional>
#include <span>
#include <unordered_map>

#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/creation.hpp"
#include "assay/engine/ops/reductions.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/tensor/error.hpp"

namespace assay::engine {
namespace {

/// The traced tensors that some outputs depend on, numbered so that each comes after its inputs.
class Ancestry {
 public:
  static constexpr std::size_t none = SIZE_MAX;

  /// `outputs` must outlive it.
  Ancestry(const Tensors& outputs, std::pmr::memory_resource* arena)
      : tensors_(arena), inputs_(arena), starts_(1, 0, arena), numbers_(usual_size, arena) {
    tensors_.reserve(usual_size);
    inputs_.reserve(2 * usual_size);
    starts_.reserve(usual_size);
    for (const Tensor& output : outputs) add(output);
  }

  std::size_t size() const { return tensors_.size(); }
  const Tensor& operator[](std::size_t number) const { return *tensors_[number]; }
  /// The numbers of a tensor's inputs, with `none` for those that are not traced.
  std::span<const std::size_t> inputs(std::size_t number) const {
    return {inputs_.data() + starts_[number], inputs_.data() + starts_[number + 1]};
  }
  std::size_t number_of(const Tensor& tensor) const {
    const auto found = numbers_.find(tensor.node());
    return found == numbers_.end() ? none : found->second;
  }

 private:
  static constexpr std::size_t usual_size = 13;

  void add(const Tensor& output) {
    struct Visit {
      const Tensor* tensor;
      std::size_t* number;
      std::size_t next_input = 0;
    };
    std::pmr::vector<Visit> path(tensors_.get_allocator());
    // The numbers of the inputs that the tensors on the path have visited.
    std::pmr::vector<std::size_t> visited(tensors_.get_allocator());
    path.reserve(usual_size);
    visited.reserve(usual_size);
    const auto enter = [&](const Tensor& tensor) {
      if (!tensor.is_traced()) return visited.push_back(none);
      const auto [entry, is_new] = numbers_.try_emplace(tensor.node());
      is_new ? path.push_back({&tensor, &entry->second}) : visited.push_back(entry->second);
    };
    for (enter(output); !path.empty();) {
      Visit& visit = path.back();
      const Tensors& operands = visit.tensor->node()->inputs;
      if (visit.next_input < operands.size()) {
        enter(operands[visit.next_input++]);
        continue;
      }
      inputs_.insert(inputs_.end(), visited.end() - std::ssize(operands), visited.end());
      starts_.push_back(inputs_.size());
      visited.resize(visited.size() - operands.size());
      visited.push_back(*visit.number = size());
      tensors_.push_back(visit.tensor);
      path.pop_back();
    }
  }

  std::pmr::vector<const Tensor*> tensors_;
  std::pmr::vector<std::size_t> inputs_, starts_;
  std::pmr::unordered_map<const Node*, std::size_t> numbers_;
};

/// The derivatives gathered so far. Shares of a 16-bit one add up in f32 and are rounded once.
class Walk {
 public:
  Walk(const Tensors& outputs, Recording recording)
      : graph_(outputs, &arena_), recording_(recording), totals_(graph_.size(), &arena_) {}

  void seed(const Tensors& at, const Tensors& seeds) {
    for (std::size_t i = 0; i < at.size(); ++i) {
      const std::size_t number = graph_.number_of(at[i]);
      if (number != Ancestry::none) add_share(number, visible(seeds[i]));
    }
  }

  /// Passes cotangents towards `sources` alone, and forgets the others after use.
  void run_reverse(const Tensors& sources) {
    Flags kept(graph_.size(), false, &arena_);
    for (const Tensor& source : sources) {
      if (const std::size_t number = graph_.number_of(source); number != Ancestry::none)
        kept[number] = true;
    }
    run_reverse(kept);
  }

  Derivatives run_reverse_everywhere() {
    run_reverse(Flags(graph_.size(), true, &arena_));
    Derivatives gradients;
    gradients.reserve(graph_.size());
    for (std::size_t number = 0; number < graph_.size(); ++number)
      gradients.emplace_back(graph_[number].node(), total(number, graph_[number]));
    std::ranges::stable_sort(gradients, {}, &Derivatives::value_type::first);
    return gradients;
  }

  void run_forward() {
    for (std::size_t number = 0; number < graph_.size(); ++number) {
      const Tensor& output = graph_[number];
      const Saved& values = saved(output);
      for (std::size_t i = 0; i < values.inputs.size(); ++i) {
        const std::size_t input = graph_.inputs(number)[i];
        if (input == Ancestry::none || !totals_[input]) continue;
        const Tensor share = output.node()->rule->forward(values, i, total(input, graph_[input]));
        add_share(number, expand(share, output.shape()));
      }
    }
  }

  Tensors totals(Tensors at) const {
    for (Tensor& tensor : at) tensor = total(graph_.number_of(tensor), tensor);
    return at;
  }

 private:
  using Flags = std::pmr::vector<bool>;

  void run_reverse(const Flags& kept) {
    Flags wanted(kept, &arena_);
    const auto is_wanted = [&](std::size_t input) {
      return input != Ancestry::none && wanted[input];
    };
    for (std::size_t number = 0; number < graph_.size(); ++number)
      wanted[number] = wanted[number] || std::ranges::any_of(graph_.inputs(number), is_wanted);

    for (std::size_t number = graph_.size(); number-- > 0;) {
      if (!totals_[number] || std::ranges::none_of(graph_.inputs(number), is_wanted)) continue;
      const Tensor &output = graph_[number], g = total(number, output);
      const Saved& values = saved(output);
      for (std::size_t i = 0; i < values.inputs.size(); ++i) {
        const std::size_t input = graph_.inputs(number)[i];
        if (!is_wanted(input)) continue;
        add_share(input, sum_to(output.node()->rule->reverse(values, i, g), graph_[input].shape()));
      }
      if (!kept[number]) totals_[number].reset();
    }
  }

  Tensor total(std::size_t number, const Tensor& like) const {
    if (number == Ancestry::none || !totals_[number]) return zeros_like(like);
    return to(*totals_[number], like.dtype());
  }

  Tensor visible(const Tensor& x) const { return recording_ == Recording::on ? x : x.detached(); }

  /// Valid until the next call.
  const Saved& saved(const Tensor& output) {
    if (!saved_) saved_ = Saved{{}, output};
    saved_->output = visible(output.node()->saved_output(output));
    saved_->inputs.clear();
    for (const Tensor& input : output.node()->inputs) saved_->inputs.push_back(visible(input));
    return *saved_;
  }

  void add_share(std::size_t number, const Tensor& share) {
    std::optional<Tensor>& sum = totals_[number];
    const DType dtype = promote(graph_[number].dtype(), DType::f32);
    sum = sum ? to(*sum, dtype) + to(share, dtype) : share;
  }

  /// A small walk keeps its books on the stack.
  std::array<std::byte, 4096> room_;
  std::pmr::monotonic_buffer_resource arena_{room_.data(), room_.size()};
  Ancestry graph_;
  Recording recording_;
  std::pmr::vector<std::optional<Tensor>> totals_;
  std::optional<Saved> saved_;
};

void check(std::string_view name, const Tensors& y, const Tensors& x, const Tensors& seeded,
           const Tensors& seeds) {
  const bool inexact = std::ranges::all_of(y, is_inexact, &Tensor::dtype) &&
                       std::ranges::all_of(x, is_inexact, &Tensor::dtype);
  const auto same_type = [](const Tensor& a, const Tensor& b) {
    return a.dtype() == b.dtype() && a.shape() == b.shape();
  };
  if (inexact && std::ranges::equal(seeded, seeds, same_type)) return;
  Call call{name, {y.begin(), y.end()}};
  call.operands.insert(call.operands.end(), x.begin(), x.end());
  call.operands.insert(call.operands.end(), seeds.begin(), seeds.end());
  call.require(inexact, "only floating and complex tensors have derivatives");
  call.refuse(&seeded == &y ? "each y needs one cotangent of its dtype and shape"
                            : "each x needs one tangent of its dtype and shape");
}

}  // namespace

Tensors pull_back(const Tensors& y, const Tensors& x, const Tensors& g, Recording recording) {
  check("vjp", y, x, y, g);
  Walk walk(y, recording);
  walk.seed(y, g);
  walk.run_reverse(x);
  return walk.totals(x);
}

Tensors push_forward(const Tensors& y, const Tensors& x, const Tensors& t, Recording recording) {
  check("jvp", y, x, x, t);
  Walk walk(y, recording);
  walk.seed(x, t);
  walk.run_forward();
  return walk.totals(y);
}

Derivatives all_gradients(const Tensor& loss) {
  Call{"backward", {loss}}.require_defined(is_inexact(loss.dtype()), loss.dtype());
  const Tensors outputs{loss};
  Walk walk(outputs, Recording::off);
  walk.seed(outputs, {ones_like(loss)});
  return walk.run_reverse_everywhere();
}

}  // namespace assay::engine
