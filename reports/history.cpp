#include "assay/reports/history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "assay/reports/json_text.hpp"
#include "assay/reports/text.hpp"

namespace assay::reports {
namespace {

const char* answer_word(History::Answer answer) {
  return std::array{"good", "bad", "crashes", "unjudged"}.at(static_cast<std::size_t>(answer));
}

}  // namespace

std::pair<std::size_t, std::size_t> History::Row::bad_range() const {
  std::size_t first = answers.size(), last = first;
  for (std::size_t place = 0; place < answers.size(); ++place) {
    if (answers[place] != Answer::bad && answers[place] != Answer::crashes) continue;
    first = std::min(first, place);
    last = place;
  }
  return {first, last};
}

bool History::Row::was_introduced() const {
  const std::size_t first = bad_range().first;
  return first < answers.size() &&
         std::ranges::count(std::span(answers).first(first), Answer::good) > 0;
}

bool History::has_an_answer() const {
  return std::ranges::any_of(rows, [](const Row& row) {
    return std::ranges::count(row.answers, Answer::unjudged) < std::ssize(row.answers);
  });
}

std::string History::text() const {
  std::string text;
  std::vector<std::size_t> widths;
  for (const std::string& version : versions) {
    widths.push_back(std::max<std::size_t>(one_line(version).size(), 8) + 2);
    text += fmt::format("{:<{}}", one_line(version), widths.back());
  }
  text += "\n";
  for (const Row& row : rows) {
    for (std::size_t place = 0; place < versions.size(); ++place)
      text += fmt::format("{:<{}}", answer_word(row.answers[place]), widths[place]);
    const auto [first, last] = row.bad_range();
    text += one_line(row.id + ": " +
                     (first == versions.size() ? "no version fails"
                                               : fmt::format("first bad {}; last bad {}",
                                                             versions[first], versions[last]))) +
            "\n";
  }
  return text;
}

std::string History::json() const {
  Json json{{"versions", versions}, {"findings", Json::array()}};
  for (const Row& row : rows) {
    const auto [first, last] = row.bad_range();
    Json answers = Json::array();
    for (const Answer answer : row.answers) answers.push_back(answer_word(answer));
    const auto version = [&](std::size_t place) {
      return place < versions.size() ? Json(versions[place]) : Json();
    };
    json["findings"].push_back({{"id", row.id},
                                {"answers", answers},
                                {"first_bad", version(first)},
                                {"last_bad", version(last)}});
  }
  return json_text(json);
}

}  // namespace assay::reports
