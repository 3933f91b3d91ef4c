#pragma once

// Laws and their cases, with the type of the case erased. law_of.hpp makes them.

#include <filesystem>
#include <functional>
#include <memory>
#include <set>
#include <string>

#include "assay/oracles/judging/judge.hpp"
#include "assay/properties/generate/scope.hpp"
#include "assay/properties/laws/subject.hpp"

namespace assay::properties {

class LawCase;
using SharedCase = std::shared_ptr<const LawCase>;

/// One case of one law.
class LawCase {
 public:
  /// Says whether a candidate still fails, and lowers the budget by what it spent.
  using Fails = std::function<bool(const SharedCase&, std::int64_t& budget)>;

  virtual ~LawCase() = default;

  virtual std::string_view law() const = 0;
  virtual oracles::Judgement check(const Subject& subject) const = 0;
  /// The simplest case found that still fails.
  virtual SharedCase shrunk(std::int64_t budget, const Fails& fails) const = 0;
  /// What follows the `law:` line in a case file.
  virtual std::string body() const = 0;
  /// What tells one defect from another, beyond what a program shows by itself.
  virtual std::set<std::string> features() const = 0;
  /// Null unless the case is a program.
  virtual const Program* program() const = 0;
};

/// What a case file's body needs from outside it.
struct CaseSource {
  std::filesystem::path folder;
  /// For the values that the body leaves out.
  std::uint64_t seed = 0;
};

struct Law {
  /// "family/name"
  std::string_view name;
  std::string_view statement;
  /// Whether a subject has the part that the law is about. If not, every case is `unsupported`.
  bool (*concerns)(const Subject&);
  /// Null if the scope leaves nothing to draw.
  std::function<SharedCase(std::uint64_t seed, const Scope&)> draw;
  /// Throws NotationError.
  std::function<SharedCase(std::string_view body, const CaseSource&)> parse;
};

inline bool has_backend(const Subject& subject) { return subject.backend != nullptr; }

}  // namespace assay::properties
