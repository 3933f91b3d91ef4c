# The components are `program`, `libtorch` (the back ends in C++) and `development`.
include(CMakePackageConfigHelpers)

# The program looks for these beside its own folder, so they are fixed.
install(TARGETS assay DESTINATION bin COMPONENT program)
install(DIRECTORY python/assay DESTINATION share/assay/python COMPONENT program
        PATTERN __pycache__ EXCLUDE)
install(FILES python/launch.py DESTINATION share/assay/python COMPONENT program)
install(DIRECTORY starters ci corpus/found DESTINATION share/assay USE_SOURCE_PERMISSIONS COMPONENT program)
install(DIRECTORY mutants/kernels/ DESTINATION share/assay/mutants COMPONENT program
        FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs/ DESTINATION share/doc/assay COMPONENT program)
set(adapters assay-torch assay-torch-1.13)
if(NOT ASSAY_SYSTEM_LIBTORCH)
  list(APPEND adapters assay-ggml)
endif()
foreach(adapter ${adapters})
  if(TARGET ${adapter})
    set_target_properties(${adapter} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${adapter} DESTINATION bin COMPONENT libtorch OPTIONAL)
  endif()
endforeach()

set(layers core reference engine oracles properties fuzz checking gradcheck reports laws)
foreach(library ${layers} wire judging samples generator)
  set_target_properties(assay_${library} PROPERTIES EXPORT_NAME ${library})
  install(TARGETS assay_${library} EXPORT assay DESTINATION lib/assay COMPONENT development
          INCLUDES DESTINATION include)
endforeach()
install(DIRECTORY core engine oracles laws DESTINATION include/assay COMPONENT development
        FILES_MATCHING PATTERN *.hpp PATTERN libtorch EXCLUDE PATTERN ggml EXCLUDE)
install(EXPORT assay NAMESPACE assay:: FILE assay-targets.cmake DESTINATION lib/cmake/assay
        COMPONENT development)
write_basic_package_version_file(assay-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/assay-config.cmake ${PROJECT_BINARY_DIR}/assay-config-version.cmake
        DESTINATION lib/cmake/assay COMPONENT development)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The assay project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Tells whether a tensor library, a kernel, a model or a gradient is right")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "It runs random programs, judges them against a reference that bounds rounding,\nand shrinks what fails.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3-numpy, python3-cloudpickle")
# For find_package(assay).
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libfmt-dev, libdlpack-dev, libzip-dev, libmpfr-dev, \
librapidcheck-dev, libsqlite3-dev, libtomlplusplus-dev")
# A package must not lean on a libtorch in somebody's home folder, or on this machine's CPU.
if(ASSAY_SYSTEM_LIBTORCH AND NOT CMAKE_CXX_FLAGS MATCHES "-march")
  include(CPack)
endif()
