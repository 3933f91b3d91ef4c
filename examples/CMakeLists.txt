foreach(example line_fit two_layer)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE assay::engine)
  assay_warnings(${example})
endforeach()

if(ASSAY_TESTS)
  add_test(NAME Example.LineFit COMMAND line_fit ${CMAKE_CURRENT_BINARY_DIR}/line_fit.npz)
  set_tests_properties(Example.LineFit PROPERTIES
                       PASS_REGULAR_EXPRESSION "slope +Tensor Double ..  3.0000.*-1.0000")
  add_test(NAME Example.TwoLayer COMMAND two_layer)
  set_tests_properties(Example.TwoLayer PROPERTIES
                       PASS_REGULAR_EXPRESSION "step   0  loss 0.[1-9].*step 600  loss 0.00")
endif()
