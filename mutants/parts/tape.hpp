#pragma once

// For each law of the tape, the engine's tape with one defect.

#include <memory>

#include "assay/properties/laws/tape_library.hpp"

namespace assay::mutants {

class SpoiledTape : public properties::TapeLibrary {
 public:
  explicit SpoiledTape(std::string law) : law_(std::move(law)) {}

  Recorded leaf(const std::any& tape, const Literal& value) const override {
    newest_ = right_.leaf(tape, value);
    return newest_;
  }

  Recorded apply(const std::any& tape, const Step& step, const Variables& operands) const override {
    // One mutable tape for all branches, whose newest variable is always the loss.
    newest_ = right_.apply(breaks("branches") ? newest_.tape : tape, step, operands);
    return newest_;
  }

  Recorded pass_through(const Recorded& x, const std::function<void()>& probe) const override {
    if (!breaks("long-chains")) return right_.pass_through(x, probe);
    chain_ = std::make_shared<Link>(chain_, probe);
    return x;
  }

  Recorded sequence(const std::function<Recorded()>& previous, const Layer& layer) const override {
    return breaks("sequence") ? previous() : right_.sequence(previous, layer);
  }

  Literal value(const std::any& variable) const override { return right_.value(variable); }

  Gradients backward(const std::any& tape, const std::any& loss,
                     const Variables& wanted) const override {
    chain_.reset();
    if (breaks("branches") || breaks("extension"))
      return right_.backward(newest_.tape, newest_.variable, wanted);
    if (breaks("ownership") && wanted.empty()) return {};
    Gradients gradients = right_.backward(tape, loss, wanted);
    const bool is_repeated = ++calls_ % 2 == 0;
    for (std::optional<Literal>& gradient : gradients) {
      if (!gradient) continue;
      std::vector<Number> values = gradient->values();
      if (breaks("gradients-agree") || (breaks("backward-twice") && is_repeated)) {
        for (Number& value : values) value = 2.0 * as_complex(value);
      }
      const Shape shape = breaks("gradient-shapes") ? Shape{gradient->size()} : gradient->shape;
      gradient = Literal::of(gradient->dtype, shape, values);
    }
    return gradients;
  }

 private:
  struct Link {
    Link(std::shared_ptr<Link> before, std::function<void()> held)
        : previous(std::move(before)), probe(std::move(held)) {}
    std::shared_ptr<Link> previous;
    std::function<void()> probe;
  };

  bool breaks(const std::string& name) const { return law_ == "autograd/" + name; }

  const TapeLibrary& right_ = properties::engine_tape_library();
  std::string law_;
  mutable Recorded newest_;
  mutable std::shared_ptr<Link> chain_;
  mutable int calls_ = 0;
};

}  // namespace assay::mutants
