#include "assay/properties/laws/carriers.hpp"

#include <cstdlib>
#include <system_error>

#include "assay/core/notation.hpp"
#include "assay/engine/exchange/dlpack.hpp"
#include "assay/engine/exchange/npy.hpp"
#include "assay/engine/tensor/literals.hpp"
#include "assay/oracles/wire/messages.hpp"
#include "assay/properties/laws/derivation.hpp"
#include "assay/properties/laws/host_carriers.hpp"

namespace assay::properties {
namespace {

namespace wire = oracles::wire;

class ScratchFolder {
 public:
  ScratchFolder() {
    if (mkdtemp(path_.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), "cannot make " + path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::filesystem::path path() const { return path_; }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "assay-XXXXXX";
};

Literal through_npy(const Literal& x) {
  return engine::to_literal(engine::from_npy(engine::to_npy(engine::from_literal(x))));
}

template <engine::Compression compression>
Program through_npz(const Program& program) {
  engine::NamedTensors tensors;
  for (const Input& input : program.inputs)
    tensors.emplace(input.name, engine::from_literal(input.literal));
  const ScratchFolder folder;
  engine::save_npz(folder.path() / "tensors.npz", tensors, compression);
  Program loaded;
  for (const auto& [name, tensor] : engine::load_npz(folder.path() / "tensors.npz"))
    loaded.inputs.push_back({name, engine::to_literal(tensor)});
  return loaded;
}

Literal through_dlpack(const Literal& x) {
  // The exporter's own tensor is gone before the import, so the export must keep the storage.
  DLManagedTensor* exported = engine::to_dlpack(engine::from_literal(x));
  return engine::to_literal(engine::from_dlpack(exported));
}

Literal through_reply(const Literal& x) {
  const wire::Job job{1, {{{"x", x}}, {step_of("y", "contiguous", {{Name{"x"}}})}, {"y"}}};
  return wire::read_reply(wire::reply_line(job.id, {.results = {{x}}}), job).results.at(0).at(0);
}

Program through_request(const Program& program) {
  const wire::Job job{1, program};
  return wire::read_request(wire::request_line({&job, 1})).at(0).program;
}

Program through_notation(const Program& program) { return parse_program(program_text(program)); }

}  // namespace

const Carriers& engine_carriers() {
  static const Carriers carriers{.from_host = engine_from_host,
                                 .to_host = engine_to_host,
                                 .npy = through_npy,
                                 .dlpack = through_dlpack,
                                 .reply = through_reply,
                                 .npz = through_npz<engine::Compression::stored>,
                                 .compressed_npz = through_npz<engine::Compression::deflated>,
                                 .notation = through_notation,
                                 .request = through_request};
  return carriers;
}

}  // namespace assay::properties
