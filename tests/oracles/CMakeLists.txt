add_executable(mock_child mock_child.cpp)
target_link_libraries(mock_child PRIVATE assay::wire)
assay_warnings(mock_child)

assay_tests(oracles assay::oracles assay::samples assay::generator)
add_dependencies(oracles_tests mock_child assay-torch)
