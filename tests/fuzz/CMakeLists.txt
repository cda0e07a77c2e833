if(NOT HOOKE_FUZZ)
  hooke_test(fuzz_seeds_test
    SOURCES expression.cc files.cc seeds_test.cc
    LIBRARIES hooke_expr hooke_scene_file)
  target_compile_definitions(fuzz_seeds_test PRIVATE HOOKE_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")
  # Never built: it gives the linter a command for this file.
  add_library(fuzz_entry OBJECT EXCLUDE_FROM_ALL entry.cc)
  hooke_strict(fuzz_entry)
  target_compile_definitions(fuzz_entry PRIVATE HOOKE_FUZZ_TARGET=CheckScene)
  return()
endif()

# The rest is for tests/fuzz/run, which configures a build of its own with Clang's sanitizers.
function(hooke_fuzzer name check library)
  add_executable(fuzz_${name} entry.cc)
  target_compile_definitions(fuzz_${name} PRIVATE HOOKE_FUZZ_TARGET=${check})
  target_link_libraries(fuzz_${name} PRIVATE ${library} -fsanitize=fuzzer)
endfunction()

hooke_library(fuzz_files_check SOURCES files.cc PUBLIC hooke_scene_file)
hooke_library(fuzz_expression_check
  SOURCES expression.cc ../../core/expr/parser/lexer.cc ../../core/expr/parser/syntax.cc
  PUBLIC hooke_base)
hooke_fuzzer(scene CheckScene fuzz_files_check)
hooke_fuzzer(csv CheckCsv fuzz_files_check)
hooke_fuzzer(expression CheckExpression fuzz_expression_check)
