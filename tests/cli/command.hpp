#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "assay/reports/text.hpp"

namespace assay::cli {

inline std::string text_of(const std::filesystem::path& file) {
  std::ifstream in(file);
  return {std::istreambuf_iterator<char>(in), {}};
}

struct Finished {
  int status;
  std::string out, err;

  nlohmann::json json() const { return nlohmann::json::parse(out); }
};

/// Runs the real program in a folder of its own.
class Command : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = std::filesystem::temp_directory_path() / "assay-test-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    folder = pattern;
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  void write(const std::string& file, const std::string& text) const {
    std::ofstream(folder / file) << text;
  }

  Finished shell(const std::string& line) const {
    const int status = std::system(
        ("cd " + reports::shell_word(folder) + " && " + line + " >.out 2>.err").c_str());
    return {WEXITSTATUS(status), text_of(folder / ".out"), text_of(folder / ".err")};
  }
  Finished assay(const std::string& arguments) const {
    return shell(reports::shell_word(ASSAY_BIN_DIR "/assay") + " " + arguments);
  }

  std::filesystem::path folder;
};

}  // namespace assay::cli
