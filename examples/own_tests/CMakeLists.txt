# A project of its own, which uses an installed assay.
cmake_minimum_required(VERSION 3.25)
project(own_tests CXX)

find_package(assay REQUIRED)
find_package(GTest REQUIRED)

add_executable(own_tests own_test.cpp)
target_link_libraries(own_tests PRIVATE assay::engine assay::laws GTest::gtest_main)
