find_package(nlohmann_json REQUIRED)

# The protocol is a library of its own, so that a back end can link it without the judge.
file(GLOB wire_sources CONFIGURE_DEPENDS wire/*.cpp)
add_library(assay_wire STATIC ${wire_sources})
add_library(assay::wire ALIAS assay_wire)
assay_headers(assay_wire oracles PUBLIC)
assay_warnings(assay_wire)
assay_precompiled(assay_wire)
target_link_libraries(assay_wire PUBLIC assay::core
                      PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

assay_layer(oracles EXCEPT "(wire|libtorch)")
target_link_libraries(assay_oracles PUBLIC assay::core assay::reference assay::engine assay::wire)

if(ASSAY_LIBTORCH)
  add_subdirectory(libtorch)
endif()
