# These drive the built program as a user would, from Debian's Python.
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file ${files})
  cmake_path(GET file STEM name)
  string(REPLACE test_ "" name ${name})
  add_test(NAME System.${name} COMMAND ${SYSTEM_PYTHON} -m pytest -q -rs -p no:cacheprovider ${file})
  set_tests_properties(System.${name} PROPERTIES COST 100 SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in"
                       ENVIRONMENT ASSAY=$<TARGET_FILE:assay>)
endforeach()
