#include "assay/core/notation/synonyms.hpp"

#include <algorithm>

namespace assay::notation {
namespace {

/// The argument that has this keyword, or else this position and none.
WrittenArgument* given(Call& call, std::string_view keyword, std::size_t position) {
  const auto found = std::ranges::find(call.arguments, keyword, &WrittenArgument::keyword);
  if (found != call.arguments.end()) return &*found;
  const bool is_there =
      position < call.arguments.size() && call.arguments[position].keyword.empty();
  return is_there ? &call.arguments[position] : nullptr;
}

bool holds_a_flag(const WrittenArgument* written) {
  return written != nullptr && written->argument.is<Number>() &&
         category(written->argument.as<Number>()) == Category::boolean;
}

void respell_variance(Call& call) {
  // var(x, false) has no dim, and var(x, 0, false) has.
  WrittenArgument* unbiased = given(call, "unbiased", call.arguments.size() == 2 ? 1 : 2);
  if (holds_a_flag(unbiased)) {
    unbiased->argument = Argument::integer(unbiased->argument.as_flag() ? 1 : 0);
    if (unbiased == &call.arguments.back() || !unbiased->keyword.empty())
      unbiased->keyword = "correction";
  }
  WrittenArgument* correction = given(call, "correction", 2);
  if (correction != nullptr && correction->argument.is<None>())
    correction->argument = Argument::integer(1);
}

/// einsum("i,i", a, b) is einsum("i,i", [a, b]).
void list_operands(Call& call) {
  for (; call.arguments.size() > 2 && call.arguments[2].keyword.empty();
       call.arguments.erase(call.arguments.begin() + 2)) {
    WrittenArgument &list = call.arguments[1], &next = call.arguments[2];
    if (!list.argument.is<Argument::List>()) list.argument = {Argument::List{list.argument}};
    std::get<Argument::List>(list.argument.value).push_back(next.argument);
    list.mentions.insert(list.mentions.end(), next.mentions.begin(), next.mentions.end());
  }
}

}  // namespace

Call without_synonyms(Call call) {
  if (call.op == "var" || call.op == "std") respell_variance(call);
  if (call.op == "max" || call.op == "min") {
    const WrittenArgument* other = given(call, "other", 1);
    if (other != nullptr && other->argument.is<Name>())
      call.op = call.op == "max" ? "maximum" : "minimum";
  }
  if (call.op == "max_pool2d") {
    if (const WrittenArgument* indices = given(call, "return_indices", 6); holds_a_flag(indices)) {
      if (indices->argument.as_flag()) call.op = "max_pool2d_with_indices";
      call.arguments.erase(call.arguments.begin() + (indices - call.arguments.data()));
    }
  }
  if (call.op == "conv1d" || call.op == "conv2d" || call.op == "conv3d") {
    WrittenArgument* padding = given(call, "padding", 4);
    if (padding != nullptr && padding->argument == Argument{std::string("valid")})
      padding->argument = Argument::integer(0);
  }
  if (call.op == "einsum") list_operands(call);
  return call;
}

}  // namespace assay::notation
