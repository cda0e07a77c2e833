# Each library links only those above it.

find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
find_library(SLEEF_LIBRARY sleef REQUIRED)
find_library(LBFGSB_LIBRARY lbfgsb REQUIRED)
find_library(NLOPT_LIBRARY nlopt REQUIRED)
find_library(CMINPACK_LIBRARY cminpack REQUIRED)
find_path(CMINPACK_INCLUDE_DIR cminpack.h PATH_SUFFIXES cminpack-1 REQUIRED)

hooke_library(hooke_base
  SOURCES base/input_error.cc base/text.cc
  PUBLIC absl::status absl::statusor absl::strings absl::str_format)

hooke_library(hooke_expr
  SOURCES
    expr/algebra.cc expr/code.cc expr/derivative.cc expr/elimination.cc expr/fission.cc
    expr/fusion.cc expr/graph.cc expr/hasten.cc expr/interval.cc expr/jacobian.cc expr/lexer.cc
    expr/linear_form.cc expr/op.cc expr/pattern.cc expr/peel.cc expr/precision.cc expr/program.cc
    expr/reroll.cc expr/syntax.cc expr/traverse.cc expr/unroll.cc
  PUBLIC hooke_base absl::flat_hash_map absl::flat_hash_set
  PRIVATE absl::inlined_vector "${SLEEF_LIBRARY}")

hooke_library(hooke_linear
  SOURCES linear/band.cc linear/linear_solver.cc linear/sparse_lu.cc
  PUBLIC hooke_expr
  PRIVATE Eigen3::Eigen)

# Linked statically, LLVM adds a few milliseconds to a process's start in place of twenty.
llvm_map_components_to_libnames(llvm_libraries orcjit passes nativecodegen)
hooke_library(hooke_jit
  SOURCES
    jit/emit.cc jit/kernel.cc jit/lanes.cc jit/native.cc jit/packs.cc jit/routine.cc
  PUBLIC hooke_linear
  PRIVATE ${llvm_libraries} "${SLEEF_LIBRARY}")
target_include_directories(hooke_jit SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})

hooke_library(hooke_system
  SOURCES
    system/definition.cc system/layout.cc system/sensitivity.cc system/sliding.cc
    system/switches.cc system/system.cc system/wraps.cc
  PUBLIC hooke_jit)

hooke_library(hooke_strands
  SOURCES
    strands/assembly.cc strands/band_factor.cc strands/batches.cc strands/chain_solver.cc
    strands/chain_tangent.cc strands/contact.cc strands/direction.cc strands/elastic.cc
    strands/inputs.cc strands/motion.cc strands/point_solver.cc strands/sparse_direction.cc
    strands/tables.cc strands/workspace.cc
  PUBLIC hooke_system
  PRIVATE Eigen3::Eigen)

hooke_library(hooke_integrate
  SOURCES
    integrate/adams.cc integrate/agenda.cc integrate/audit.cc integrate/automatic.cc
    integrate/changes.cc integrate/checkpoint.cc integrate/clock.cc integrate/diagnosis.cc
    integrate/dop853_tableau.cc integrate/driver.cc integrate/impacts.cc integrate/impulses.cc
    integrate/instant.cc integrate/jump_watch.cc integrate/lane_run.cc integrate/lie.cc
    integrate/locator.cc integrate/methods.cc integrate/modes.cc integrate/movers.cc
    integrate/multirate.cc integrate/newton.cc integrate/peaks.cc integrate/point_stepper.cc
    integrate/radau.cc integrate/rosenbrock.cc integrate/run.cc integrate/runge_kutta.cc
    integrate/sampler.cc integrate/scheme.cc integrate/settings.cc integrate/simulation.cc
    integrate/spectrum.cc integrate/splitting.cc integrate/stability.cc integrate/step_control.cc
    integrate/stepper.cc integrate/stiff.cc integrate/stride.cc integrate/stride_cut.cc
    integrate/stride_retry.cc integrate/stride_sprint.cc integrate/support.cc integrate/tableau.cc
    integrate/time_shift.cc integrate/tolerance.cc integrate/trust.cc integrate/watchdog.cc
  PUBLIC hooke_strands hooke_scene_proto
  PRIVATE Eigen3::Eigen hooke_checkpoint_proto)

hooke_library(hooke_model
  SOURCES
    model/assignment.cc model/attachment.cc model/bodies.cc model/body_dynamics.cc
    model/body_entry.cc model/body_springs.cc model/builtins.cc model/compare.cc model/contact.cc
    model/cost.cc model/data_columns.cc model/energy_watch.cc model/equation_text.cc
    model/equations.cc model/events.cc model/expression.cc model/formula.cc model/growth.cc
    model/indexing.cc model/initial.cc model/integrator.cc model/lagrangian.cc model/mass_matrix.cc
    model/matching.cc model/measurements.cc model/mechanics.cc model/model.cc model/networks.cc
    model/objective.cc model/obstacles.cc model/origin.cc model/outputs.cc model/parameters.cc
    model/particles.cc model/point_model.cc model/rates.cc model/rotation.cc model/search_options.cc
    model/spring_law.cc model/spring_list.cc model/springs.cc model/strand.cc model/strand_forces.cc
    model/surroundings.cc model/tables.cc model/tabulate.cc model/tracer.cc
    model/unread_parameters.cc model/variable.cc model/vectors.cc model/world.cc
  PUBLIC hooke_integrate)
# It runs once for each scene, and is the largest part to build.
target_compile_options(hooke_model PRIVATE $<$<CONFIG:Release>:-O1>)

hooke_library(hooke_optimize
  SOURCES
    optimize/adjoint_run.cc optimize/archive.cc optimize/cost_run.cc optimize/descent.cc
    optimize/explorer.cc optimize/failure_cause.cc optimize/fit_report.cc optimize/fit_run.cc
    optimize/global_search.cc optimize/gradient_check.cc optimize/gradient_run.cc
    optimize/influence.cc optimize/lbfgs.cc optimize/least_squares.cc
    optimize/levenberg_marquardt.cc optimize/optimization.cc optimize/optimizer.cc
    optimize/pullbacks.cc optimize/reverse_sweep.cc optimize/search.cc optimize/search_space.cc
    optimize/step_loops.cc optimize/sweep.cc optimize/sweep_part.cc optimize/tape.cc
  PUBLIC hooke_model
  PRIVATE "${LBFGSB_LIBRARY}" "${NLOPT_LIBRARY}" "${CMINPACK_LIBRARY}")
target_include_directories(hooke_optimize SYSTEM PRIVATE "${CMINPACK_INCLUDE_DIR}")

add_library(hooke_core INTERFACE)
add_library(hooke::core ALIAS hooke_core)
target_link_libraries(hooke_core INTERFACE hooke_optimize)

# Most of a file's compile time goes to its headers, so files are compiled a few at a time.
set_target_properties(hooke_expr hooke_system hooke_strands hooke_integrate hooke_model hooke_optimize
  PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 7)
set_source_files_properties(expr/op.cc integrate/spectrum.cc
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
