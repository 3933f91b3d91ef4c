#pragma once

// Where the tensors of a program lie. A storage is a list, and a view is a list of places in it.

#include <map>

#include "assay/core/program.hpp"
#include "assay/reference/array/array.hpp"

namespace assay::reference {

struct Home {
  /// The tensor that the storage was made for.
  std::string storage;
  /// Libraries decide whether `reshape` and its like copy. Such a result has a storage of its own
  /// here, and keeps the family of its operand.
  std::string family;
};

class Memory {
 public:
  /// A tensor as it was when it was made.
  using Made = std::function<const Array&(const std::string&)>;

  /// `made` is only asked for dtypes and shapes. The tape and the program must outlive this.
  Memory(Tape& tape, const Program& program, Made made)
      : tape_(tape), program_(program), made_(std::move(made)) {}

  const Home& home_of(const std::string& name);

  /// What a tensor holds when step `index` starts.
  Array contents(const std::string& name, std::size_t index, const Made& made);

  /// The result of an `as_strided` step.
  Array strided(std::size_t index, const Made& made);

  /// What a step that writes leaves in its target, given the result of its plain form.
  Array written(std::size_t index, const Array& result);

  /// Throws unless autograd can see every way from the x of a derivative step to its y.
  void check_derivative(std::size_t index);

 private:
  enum class Sharing { none, view, unsure };
  struct View {
    DType dtype;
    Shape shape;
    std::vector<std::int64_t> places;
  };

  std::size_t maker_of(const std::string& name) const;
  Sharing sharing_of(const Step& step);
  const View& view_of(const std::string& name);
  View view_made_by(const Step& step, std::size_t result);
  View strided_view(const Step& step);
  void check_overlaps(const Step& step);
  /// Carries out the writes of the steps in [first, end) on `x`, which lies at `places`.
  void overwrite(Array& x, const std::string& name, std::size_t first, std::size_t end,
                 const Made& made);

  Tape& tape_;
  const Program& program_;
  Made made_;
  std::map<std::string, Home> homes_;
  std::map<std::string, View> views_;
};

}  // namespace assay::reference
