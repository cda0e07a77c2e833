# One test for each file. They run the real programs, through the package in build/python.
file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  string(REPLACE "test_" "Python." name "${name}")
  add_test(NAME ${name}
    COMMAND "${PROJECT_SOURCE_DIR}/tools/python" -m pytest --quiet -p no:cacheprovider "${file}")
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 5
    ENVIRONMENT "HOOKE_BUILD=${PROJECT_BINARY_DIR}")
endforeach()
