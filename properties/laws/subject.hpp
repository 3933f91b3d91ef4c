#pragma once

#include "assay/oracles/processes/guard.hpp"

namespace assay::properties {

struct Carriers;
struct NestedLibrary;
struct ScalarFunctions;
class TapeLibrary;
struct TypeLibrary;

/// What a law is held against. A planted fault is another implementation of one member.
struct Subject {
  oracles::Backend* backend = nullptr;
  /// The parts of a library that no program can reach. Each is null where there is none.
  const Carriers* carriers = nullptr;
  const NestedLibrary* nested = nullptr;
  const TapeLibrary* tape = nullptr;
  /// The reference's, which every judgement of a derivative rests on.
  const ScalarFunctions* scalars = nullptr;
  const TypeLibrary* types = nullptr;
  /// What a law's check must run under, if the subject is in this process.
  oracles::Guard guard;
};

/// `backend` with all that the engine offers in this process.
Subject engine_subject(oracles::Backend& backend);

}  // namespace assay::properties
