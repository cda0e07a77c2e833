hooke_library(core_test_support SOURCES support.cc PUBLIC hooke::core hooke_scene_file GTest::gmock)
target_compile_options(core_test_support PRIVATE -O0 -pthread)
hooke_use_precompiled(core_test_support hooke_test_headers)
target_compile_definitions(core_test_support PRIVATE "HOOKE_EXAMPLES=\"${PROJECT_SOURCE_DIR}/examples\"")

hooke_test(core_test
  SOURCES
    driver_test.cc
    sessions_test.cc
    step_control_test.cc
    equations_test.cc
    events_test.cc
    examples_test.cc
    graph_test.cc
    language_test.cc
    methods_test.cc
    optimization_test.cc
    bodies_test.cc
    contact_test.cc
    resting_test.cc
    vehicles_test.cc
  LIBRARIES core_test_support hooke_checkpoint_proto)
set_target_properties(core_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 5)

foreach(example IN ITEMS own_stepper own_adaptive_stepper)
  add_executable(${example} "${PROJECT_SOURCE_DIR}/examples/${example}.cc")
  hooke_strict(${example})
  target_compile_options(${example} PRIVATE -O0)
  target_link_libraries(${example} PRIVATE hooke::core)
  set_target_properties(${example} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
endforeach()
add_test(NAME Examples.OwnAdaptiveStepper COMMAND own_adaptive_stepper)
# y = 1/(1 + t^2).
set_tests_properties(Examples.OwnAdaptiveStepper PROPERTIES PASS_REGULAR_EXPRESSION "t = 2.00  y = 0.200000")
add_test(NAME Examples.OwnStepper COMMAND own_stepper)
# The top of the first bounce, at a quarter of the height.
set_tests_properties(Examples.OwnStepper PROPERTIES PASS_REGULAR_EXPRESSION "t = 1.50  y = 0.250000")

hooke_test(lanes_test SOURCES interruption_test.cc lanes_test.cc rewrites_test.cc LIBRARIES hooke_jit)

hooke_test(adjoint_test SOURCES adjoint_test.cc control_examples_test.cc
  LIBRARIES core_test_support)
set_target_properties(adjoint_test PROPERTIES UNITY_BUILD ON)

hooke_test(search_test
  SOURCES data_files_test.cc fit_test.cc optimizers_test.cc scene_upgrade_test.cc sweep_test.cc
  LIBRARIES core_test_support hooke_server_store)
set_target_properties(search_test PROPERTIES UNITY_BUILD ON)

hooke_test(forms_test SOURCES forms_test.cc LIBRARIES core_test_support)

hooke_test(strands_test SOURCES strands_test.cc LIBRARIES core_test_support)

hooke_test(defaults_test SOURCES defaults_test.cc manufactured_test.cc LIBRARIES core_test_support)
