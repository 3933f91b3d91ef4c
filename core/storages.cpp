#include "assay/core/storages.hpp"

#include <algorithm>
#include <map>

namespace assay {
namespace {

void merge(const std::vector<Input*>& members) {
  const DType dtype = members.front()->literal.dtype;
  const std::int64_t width = byte_size(dtype);
  std::int64_t length = 0;
  for (const Input* member : members)
    length = std::max(length, member->literal.layout.extent(member->literal.shape));
  std::vector<std::byte> storage = Literal::of(dtype, {0}, {}, {{1}, length}).storage;
  for (auto member = members.rbegin(); member != members.rend(); ++member) {
    const Literal& own = (*member)->literal;
    for (const std::int64_t place : own.layout.positions(own.shape))
      std::copy_n(&own.storage[place * width], width, &storage[place * width]);
  }
  for (Input* member : members) {
    std::copy_n(storage.begin(), member->literal.storage.size(), member->literal.storage.begin());
    member->shares = member == members.front() ? "" : members.front()->name;
  }
}

}  // namespace

bool uses_memory(const Step& step) {
  const auto is_it = [&](const Signature& op) { return &op == step.op; };
  return step.writes() || std::ranges::any_of(memory_operators(), is_it);
}

bool uses_memory(const Program& program) {
  return std::ranges::any_of(program.steps, [](const Step& step) { return uses_memory(step); }) ||
         !std::ranges::all_of(program.inputs, &std::string::empty, &Input::shares);
}

bool is_shared(std::span<const Input> inputs, const Input& input) {
  return std::ranges::count(inputs, input.owner(), &Input::owner) > 1;
}

Literal whole_storage(std::span<const Input> inputs, const Input& input) {
  const Literal* longest = &input.literal;
  for (const Input& other : inputs) {
    if (other.owner() == input.owner() && other.literal.storage.size() > longest->storage.size())
      longest = &other.literal;
  }
  const Shape shape{std::ssize(longest->storage) / byte_size(longest->dtype)};
  return {longest->dtype, shape, Layout::dense(shape), longest->storage};
}

void settle(std::vector<Input>& inputs) {
  if (std::ranges::all_of(inputs, &std::string::empty, &Input::shares)) return;
  std::map<std::pair<std::string, DType>, std::vector<Input*>> groups;
  for (Input& input : inputs) groups[{input.owner(), input.literal.dtype}].push_back(&input);
  for (const auto& [storage, members] : groups) merge(members);
}

Program settled(Program program) {
  settle(program.inputs);
  for (std::vector<Input>& call : program.earlier_calls) {
    std::vector<Input> same_names;
    for (const Input& input : program.inputs) {
      const auto given = std::ranges::find(call, input.name, &Input::name);
      same_names.push_back(given != call.end() ? *given : Input{input.name, input.literal});
    }
    call = std::move(same_names);
    settle(call);
  }
  return program;
}

}  // namespace assay
