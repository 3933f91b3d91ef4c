add_executable(line_fit line_fit.cpp)
target_link_libraries(line_fit PRIVATE assay::engine)
assay_warnings(line_fit)

if(ASSAY_TESTS)
  add_test(NAME Example.LineFit COMMAND line_fit ${CMAKE_CURRENT_BINARY_DIR}/line_fit.npz)
  set_tests_properties(Example.LineFit PROPERTIES
                       PASS_REGULAR_EXPRESSION "slope +Tensor Double ..  3.0000.*-1.0000")
endif()
