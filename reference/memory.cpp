#include "assay/reference/memory.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "assay/core/storages.hpp"
#include "assay/reference/array/promotion.hpp"
#include "assay/reference/ops/families.hpp"

namespace assay::reference {
namespace {

using Places = std::vector<std::int64_t>;

std::string first_operand(const Step& step) { return step.operands().front(); }

bool has_repeats(const Places& places) {
  return std::set(places.begin(), places.end()).size() < places.size();
}

std::size_t count_among(const Places& places, const Places& others) {
  const std::set<std::int64_t> known(others.begin(), others.end());
  return std::ranges::count_if(places, [&](std::int64_t place) { return known.contains(place); });
}

bool is_one_run(const Places& places) {
  return std::ranges::adjacent_find(
             places, [](std::int64_t a, std::int64_t b) { return b != a + 1; }) == places.end();
}

}  // namespace

std::size_t Memory::maker_of(const std::string& name) const {
  const auto gives_it = [&](const Step& step) {
    return std::ranges::count(step.results, name) > 0;
  };
  return std::ranges::find_if(program_.steps, gives_it) - program_.steps.begin();
}

Memory::Sharing Memory::sharing_of(const Step& step) {
  const std::string_view op = step.op->name;
  if (op == "einsum" && step.operands().size() == 1) return Sharing::unsure;
  if (!step.op->traits.view && op != "to") return Sharing::none;
  if (op == "subscript") {
    const auto& items = step.argument("index").as<Argument::List>();
    // A list or a tensor of positions copies, and a tensor of rank 0 may be read as an integer.
    if (std::ranges::any_of(items, &Argument::is<Argument::List>)) return Sharing::none;
    const auto is_plain = [](const Argument& item) {
      return item.is_integer() || (!item.is<Name>() && !item.is<Number>());
    };
    return std::ranges::all_of(items, is_plain) ? Sharing::view : Sharing::unsure;
  }
  const bool needs_a_run = op == "reshape" || op == "flatten" || op == "contiguous";
  if (!needs_a_run && step.op->family != Family::casts) return Sharing::view;
  // Only an input's layout is known.
  if (program_.find_input(home_of(first_operand(step)).storage) == nullptr) return Sharing::unsure;
  const View& base = view_of(first_operand(step));
  if (op == "to")
    return step.argument("dtype").as<DType>() == base.dtype ? Sharing::view : Sharing::none;
  return (needs_a_run ? is_one_run(base.places) : !is_complex(base.dtype)) ? Sharing::view
                                                                           : Sharing::unsure;
}

const Home& Memory::home_of(const std::string& name) {
  if (const auto found = homes_.find(name); found != homes_.end()) return found->second;
  if (const Input* input = program_.find_input(name))
    return homes_[name] = {input->owner(), input->owner()};
  const Step& step = program_.steps.at(maker_of(name));
  if (step.writes() && name == step.results.front()) return home_of(step.target());
  switch (sharing_of(step)) {
    case Sharing::view: return homes_[name] = Home(home_of(first_operand(step)));
    case Sharing::unsure: return homes_[name] = Home{name, home_of(first_operand(step)).family};
    default: return homes_[name] = {name, name};
  }
}

const Memory::View& Memory::view_of(const std::string& name) {
  if (const auto found = views_.find(name); found != views_.end()) return found->second;
  if (const Input* input = program_.find_input(name)) {
    const Literal& x = input->literal;
    return views_[name] = {x.dtype, x.shape, x.layout.positions(x.shape)};
  }
  const Step& step = program_.steps.at(maker_of(name));
  if (step.writes() && name == step.results.front()) return view_of(step.target());
  if (sharing_of(step) == Sharing::view) {
    View view = view_made_by(step, std::ranges::find(step.results, name) - step.results.begin());
    return views_[name] = std::move(view);
  }
  const Array& x = made_(name);
  return views_[name] = {x.dtype, x.shape, Layout::dense(x.shape).positions(x.shape)};
}

/// The operator's own formula picks the places, as it picks elements.
Memory::View Memory::view_made_by(const Step& step, std::size_t result) {
  if (step.op->name == "as_strided") return strided_view(step);
  const View& base = view_of(first_operand(step));
  if (step.op->family == Family::casts) return base;
  Array places{&tape_, DType::i64, base.shape};
  for (const std::int64_t place : base.places)
    places.elements.push_back(places.constant(Real::integer(place)));
  const Call call{tape_, step, [&](const std::string&) -> const Array& { return places; }};
  const Results all = (*find_formula(step.op->name))(call);
  require(all.size() == step.results.size(), "results", "it gives {} results here, not {}",
          all.size(), step.results.size());
  View view{base.dtype, all[result].shape};
  std::ranges::transform(all[result].elements, std::back_inserter(view.places), &Scalar::integer);
  return view;
}

Memory::View Memory::strided_view(const Step& step) {
  const Input* owner = program_.find_input(home_of(first_operand(step)).storage);
  if (owner == nullptr) throw Undefined("strides in a storage whose layout the library chose");
  const View& base = view_of(first_operand(step));
  if (base.places.empty()) throw NotModelled("strides in the storage of an empty tensor");
  const Shape shape = step.argument("size").as_integers();
  const Argument& offset = step.argument("storage_offset");
  const Layout layout{step.argument("stride").as_integers(),
                      offset.is<None>() ? base.places.front() : offset.as_integer()};
  const auto is_negative = [](std::int64_t n) { return n < 0; };
  require(shape.size() == layout.strides.size(), "as_strided.rank",
          "it needs one stride for each size");
  require(std::ranges::none_of(shape, is_negative) &&
              std::ranges::none_of(layout.strides, is_negative) && layout.offset >= 0,
          "as_strided.sign", "no size, stride or offset can be negative");
  // In floating point, where they cannot overflow.
  double count = 1;
  auto last = static_cast<double>(layout.offset);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    count *= static_cast<double>(shape[axis]);
    last += static_cast<double>(std::max<std::int64_t>(shape[axis] - 1, 0)) *
            static_cast<double>(layout.strides[axis]);
  }
  if (last >= static_cast<double>(whole_storage(program_.inputs, *owner).size()))
    throw Undefined("strides that reach past the storage");
  if (count > 1 << 24) throw NotModelled("a view of over 2^24 elements");
  return {base.dtype, shape, layout.positions(shape)};
}

void Memory::overwrite(Array& x, const std::string& name, std::size_t first, std::size_t end,
                       const Made& made) {
  for (std::size_t index = first; index < end; ++index) {
    const Step& step = program_.steps[index];
    if (!step.writes() || home_of(step.target()).family != home_of(name).family) continue;
    // This throws where the step has no agreed effect.
    check_overlaps(step);
    if (home_of(step.target()).storage != home_of(name).storage) continue;
    const Array& values = made(step.results.front());
    const Places& written = view_of(step.target()).places;
    if (values.elements.size() != written.size()) throw NotModelled("a write of the wrong shape");
    std::map<std::int64_t, Scalar> stored;
    for (std::size_t i = 0; i < written.size(); ++i) stored[written[i]] = values.elements[i];
    const Places& places = view_of(name).places;
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (stored.contains(places[i])) x.elements.at(i) = stored[places[i]];
    }
  }
}

Array Memory::contents(const std::string& name, std::size_t index, const Made& made) {
  Array x = made(name);
  overwrite(x, name, program_.find_input(name) != nullptr ? 0 : maker_of(name) + 1, index, made);
  return x;
}

Array Memory::strided(std::size_t index, const Made& made) {
  const Step& step = program_.steps[index];
  const std::string& name = step.results.front();
  const View& view = view_of(name);
  const Places& base = view_of(first_operand(step)).places;
  if (tape_.assumptions().differentiates &&
      (has_repeats(base) || count_among(view.places, base) < view.places.size()))
    throw NotModelled("a derivative of strides over a tensor that overlaps, or past its elements");

  const Input& owner = *program_.find_input(home_of(name).storage);
  std::vector<Scalar> storage;
  for (const Number& value : whole_storage(program_.inputs, owner).values())
    storage.push_back(tape_.input(view.dtype, value));
  Array x{&tape_, view.dtype, view.shape};
  for (const std::int64_t place : view.places) x.elements.push_back(storage[place]);
  overwrite(x, name, 0, index, made);
  if (!tape_.assumptions().differentiates) return x;

  // A derivative goes through the operand.
  const Array operand = contents(first_operand(step), index, made);
  for (std::size_t i = 0; i < base.size(); ++i) storage[base[i]] = operand.elements[i];
  for (std::size_t i = 0; i < view.places.size(); ++i) x.elements[i] = storage[view.places[i]];
  return x;
}

void Memory::check_overlaps(const Step& step) {
  const Home& home = home_of(step.target());
  for (const Step& earlier : std::span(program_.steps.data(), &step)) {
    if (!earlier.writes() && sharing_of(earlier) == Sharing::unsure &&
        home_of(earlier.results.front()).family == home.family)
      throw NotModelled("a write where the library decides between a view and a copy");
  }
  const View& target = view_of(step.target());
  if (has_repeats(target.places)) throw Undefined("a write to a tensor that overlaps itself");
  std::vector<std::string> read = step.operands();
  read.erase(step.is_in_place ? read.begin() : read.end() - 1);
  for (const std::string& name : read) {
    if (home_of(name).storage != home.storage) continue;
    const View& operand = view_of(name);
    // PyTorch compares strides, which an axis of size 1 or 0 leaves open.
    const bool is_in_step = step.op->traits.elementwise && operand.places == target.places &&
                            operand.shape == target.shape &&
                            (name == step.target() || std::ranges::count(target.shape, 1) == 0);
    if (!is_in_step && (count_among(operand.places, target.places) > 0 || target.places.empty()))
      throw Undefined("a write that overlaps what the step reads");
  }
}

Array Memory::written(std::size_t index, const Array& result) {
  const Step& step = program_.steps[index];
  const View& target = view_of(step.target());
  if (!step.is_in_place && (result.shape != target.shape || result.dtype != target.dtype))
    throw NotModelled("an out of another shape or dtype than the result");
  check_overlaps(step);
  if (result.shape != target.shape && !step.op->traits.elementwise)
    throw NotModelled("a result in place that has another shape");
  require(result.shape == target.shape, "in_place.shape", "{} does not fit into {}", result.type(),
          type_text(target.dtype, target.shape));
  if (result.dtype == target.dtype) return result;
  if (step.op->family != Family::binary && step.op->family != Family::logic &&
      step.op->family != Family::bits)
    throw NotModelled("a result in place that has another dtype");
  require(category(result.dtype) <= category(target.dtype), "in_place.dtype",
          "{} cannot be cast to {}", name(result.dtype), name(target.dtype));
  return cast(result, target.dtype);
}

void Memory::check_derivative(std::size_t index) {
  if (index + 1 < program_.steps.size() ||
      std::ranges::count_if(program_.steps, &Step::is_derivative) > 1)
    throw NotModelled("a derivative that is not the only one and the last step, among writes");
  // Whether autograd links two inputs on one storage turns on how they were made.
  if (!std::ranges::all_of(program_.inputs, &std::string::empty, &Input::shares))
    throw Undefined("a derivative through writes, where inputs share a storage");
  for (const Step& step : program_.steps) {
    const Input* input =
        step.writes() ? program_.find_input(home_of(step.target()).family) : nullptr;
    if (input != nullptr && has_repeats(view_of(input->name).places))
      throw NotModelled("a derivative through a write to an input that overlaps itself");
  }
}

}  // namespace assay::reference
