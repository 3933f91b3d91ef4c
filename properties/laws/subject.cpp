#include "assay/properties/laws/subject.hpp"

#include "assay/properties/laws/carriers.hpp"

namespace assay::properties {

Subject engine_subject(oracles::Backend& backend) { return {&backend, &engine_carriers()}; }

}  // namespace assay::properties
