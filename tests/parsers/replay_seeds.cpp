// The entry point for libFuzzer or, without that, a program that replays a folder of seeds.

#include <filesystem>
#include <fstream>

#include "target.hpp"

#ifdef ASSAY_LIBFUZZER

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  parse({reinterpret_cast<const char*>(bytes), size});
  return 0;
}

#else

/// Some seeds must be accepted, or the fuzzer would never get past the first token.
int main(int /*count*/, char** arguments) {
  int accepted = 0;
  for (const auto& seed : std::filesystem::directory_iterator(arguments[1])) {
    std::ifstream in(seed.path(), std::ios::binary);
    accepted += parse(std::string(std::istreambuf_iterator<char>(in), {})) ? 1 : 0;
  }
  return accepted > 0 ? 0 : 1;
}

#endif
