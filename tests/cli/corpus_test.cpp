// Every defect in corpus/libtorch is judged as its header says.

#include <regex>

#include "cli/command.hpp"

namespace assay::cli {
namespace {

std::vector<std::string> corpus() {
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(ASSAY_SOURCE_DIR "/corpus/libtorch"))
    files.push_back(entry.path());
  std::ranges::sort(files);
  return files;
}

std::string header(const std::string& file, const std::string& key) {
  const std::string text = text_of(file);
  std::smatch match;
  return std::regex_search(text, match, std::regex("# " + key + ": (.*)")) ? match.str(1) : "";
}

class Corpus : public Command {
 protected:
  nlohmann::json run_on(const std::string& backend) const {
    std::string arguments = "run --json --oracle none --backend " + backend;
    for (const std::string& file : corpus()) arguments += " " + reports::shell_word(file);
    return assay(arguments).json();
  }

  void expect_as_headed(const nlohmann::json& report, const std::string& version) const {
    const nlohmann::json right = run_on("reference")["files"];
    for (std::size_t i = 0; i < right.size(); ++i) {
      const std::string file = right[i]["file"];
      const bool found = std::ranges::any_of(
          report["findings"], [&](const auto& finding) { return finding["case_file"] == file; });
      const bool spared = !header(file, "not seen on").empty() && report["files"][i] == right[i];
      EXPECT_EQ(found, header(file, "libtorch " + version) == "fails" && !spared) << file;
    }
  }
};

TEST_F(Corpus, OnLibtorch1) { expect_as_headed(run_on("torch-1.13"), "1.13.1"); }

TEST_F(Corpus, OnLibtorch2) {
  const nlohmann::json report = run_on("torch");
  if (report["backend"]["version"] != "2.14.1")
    GTEST_SKIP() << "torch is " << report["backend"]["version"];
  expect_as_headed(report, "2.14.1");
}

TEST_F(Corpus, WhatWasFoundStillFailsOnItsLibtorch) {
  for (const std::string backend : {"torch", "torch-1.13"}) {
    std::set<std::string> files;
    std::string arguments = "run --json --oracle none --backend " + backend;
    for (const auto& entry :
         std::filesystem::directory_iterator(ASSAY_SOURCE_DIR "/corpus/found/" + backend)) {
      if (!header(entry.path(), "not seen on every machine").empty()) continue;
      files.insert(entry.path());
      arguments += " " + reports::shell_word(entry.path());
    }
    const nlohmann::json report = assay(arguments).json();
    if (backend == "torch" && report["backend"]["version"] != "2.14.1") continue;
    EXPECT_GT(files.size(), 10);
    for (const nlohmann::json& finding : report["findings"]) files.erase(finding["case_file"]);
    EXPECT_THAT(files, testing::IsEmpty());
  }
}

TEST_F(Corpus, TheEngineHasNoneOfThem) {
  EXPECT_EQ(run_on("engine")["findings"], nlohmann::json::array());
}

TEST_F(Corpus, TheReferenceGivesTheRightValues) {
  const nlohmann::json report = run_on("reference");
  ASSERT_EQ(report["files"].size(), corpus().size());
  for (const nlohmann::json& entry : report["files"]) {
    std::istringstream words(header(entry["file"], "right"));
    const std::vector<std::string> right{std::istream_iterator<std::string>(words), {}};
    const nlohmann::json& values = entry["outputs"].front()["values"];
    ASSERT_TRUE(right.size() == 1 || right.size() == values.size()) << entry["file"];
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::string& expected = right[i % right.size()];
      if (values[i].is_string()) {
        EXPECT_EQ(values[i], expected) << entry["file"];
      } else {
        // Headers give six digits.
        const double value =
            values[i].is_boolean() ? (values[i] == true ? 1 : 0) : values[i].get<double>();
        EXPECT_NEAR(value, std::stod(expected), 5e-6 * std::abs(value)) << entry["file"];
      }
    }
  }
}

}  // namespace
}  // namespace assay::cli
