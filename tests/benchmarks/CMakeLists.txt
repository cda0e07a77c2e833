# Only `./dev bench` builds these, since the peers are installed for nothing else.

add_library(hooke_benchmark_rows OBJECT EXCLUDE_FROM_ALL
  bodies.cc gradients.cc hair.cc main.cc measure.cc problems.cc races.cc sweeps.cc)
hooke_strict(hooke_benchmark_rows)
target_compile_options(hooke_benchmark_rows PRIVATE -O1)
target_link_libraries(hooke_benchmark_rows PUBLIC hooke::core hooke_picture hooke_scene_file)
target_compile_definitions(hooke_benchmark_rows PRIVATE
  "HOOKE_CLI=\"$<TARGET_FILE:hooke>\"" "HOOKE_SOURCES=\"${PROJECT_SOURCE_DIR}\"")

if(SUNDIALS_PREFIX AND MUJOCO_PREFIX)
  find_package(Eigen3 3.4 REQUIRED NO_MODULE)
  find_package(GSL REQUIRED)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(bullet REQUIRED IMPORTED_TARGET bullet-float64)
  add_executable(hooke_benchmarks EXCLUDE_FROM_ALL
    peers/bullet_rope.cc peers/cvode.cc peers/eigen_rope.cc peers/gsl.cc peers/mujoco_bodies.cc
    peers/mujoco_rope.cc peers/odeint.cc peers/plain_wave.cc)
  hooke_strict(hooke_benchmarks)
  # odeint copies its scratch before filling it, and uBLAS derives from std::iterator.
  target_compile_options(hooke_benchmarks PRIVATE -O3 -march=native -ffp-contract=fast
    -Wno-uninitialized -Wno-maybe-uninitialized -Wno-deprecated-declarations)
  # Boost 1.74's uBLAS uses members of std::allocator that C++20 has dropped.
  set_source_files_properties(peers/odeint.cc PROPERTIES COMPILE_OPTIONS -std=c++17)
  target_include_directories(hooke_benchmarks SYSTEM PRIVATE
    "${SUNDIALS_PREFIX}/include" "${MUJOCO_PREFIX}/include")
  target_link_libraries(hooke_benchmarks PRIVATE
    hooke_benchmark_rows Eigen3::Eigen GSL::gsl PkgConfig::bullet "${MUJOCO_PREFIX}/lib/libmujoco.so"
    "${SUNDIALS_PREFIX}/lib/libsundials_cvode.so" "${SUNDIALS_PREFIX}/lib/libsundials_core.so")
  set_target_properties(hooke_benchmarks PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
endif()

add_executable(hooke_loopback EXCLUDE_FROM_ALL
  loopback.cc peers/bare_grpc.cc ../server/server_process.cc)
hooke_strict(hooke_loopback)
target_compile_definitions(hooke_loopback PRIVATE "HOOKE_SERVER_PATH=\"$<TARGET_FILE:hooke-server>\"")
target_link_libraries(hooke_loopback PRIVATE
  hooke_service_proto absl::statusor absl::str_format absl::synchronization GTest::gmock)
add_dependencies(hooke_loopback hooke-server)
set_target_properties(hooke_loopback PROPERTIES
  UNITY_BUILD ON RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
