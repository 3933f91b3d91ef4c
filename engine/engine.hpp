#pragma once

// Everything that a user of the engine needs. docs/engine.md is the manual.

#include "assay/engine/autograd/rules.hpp"
#include "assay/engine/autograd/tape.hpp"
#include "assay/engine/autograd/walk.hpp"
#include "assay/engine/ops/activations.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/bits.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/creation.hpp"
#include "assay/engine/ops/indexing.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/products.hpp"
#include "assay/engine/ops/reductions.hpp"
#include "assay/engine/ops/scans.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/ops/ternary.hpp"
#include "assay/engine/ops/unary.hpp"
#include "assay/engine/tensor/error.hpp"
#include "assay/engine/tensor/literals.hpp"
#include "assay/engine/tensor/size_limit.hpp"
