find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
find_library(SLEEF_LIBRARY sleef REQUIRED)
find_library(BLAS_LIBRARY blas REQUIRED)
find_library(LAPACK_LIBRARY lapack REQUIRED)
find_library(GFORTRAN_LIBRARY libgfortran.so.5 REQUIRED)
find_library(NLOPT_LIBRARY nlopt REQUIRED)
find_library(CMINPACK_LIBRARY cminpack REQUIRED)
find_path(CMINPACK_INCLUDE_DIR cminpack.h PATH_SUFFIXES cminpack-1 REQUIRED)
include("${PROJECT_SOURCE_DIR}/cmake/Lbfgsb.cmake")

hooke_library(hooke_base
  SOURCES base/execution.cc base/heading.cc base/input_error.cc base/text.cc base/timestamp.cc
  PUBLIC absl::status absl::statusor absl::strings absl::str_format absl::time)

hooke_library(hooke_expr
  SOURCES
    expr/forms/exponentials.cc
    expr/forms/hill.cc
    expr/forms/stable_forms.cc
    expr/forms/terms.cc
    expr/forms/zeros.cc
    expr/ir/algebra.cc
    expr/ir/code.cc
    expr/ir/graph.cc
    expr/ir/op.cc
    expr/ir/pattern.cc
    expr/ir/program.cc
    expr/ir/quotients.cc
    expr/ir/traverse.cc
    expr/parser/lexer.cc
    expr/parser/syntax.cc
    expr/passes/derivative.cc
    expr/passes/elimination.cc
    expr/passes/fission.cc
    expr/passes/fusion.cc
    expr/passes/interval.cc
    expr/passes/jacobian.cc
    expr/passes/linear_form.cc
    expr/passes/peel.cc
    expr/passes/precision.cc
    expr/passes/reassociation.cc
    expr/passes/reroll.cc
    expr/passes/unroll.cc
  PUBLIC hooke_base absl::flat_hash_map absl::flat_hash_set
  PRIVATE absl::inlined_vector "${SLEEF_LIBRARY}")

hooke_library(hooke_linear
  SOURCES linear/band.cc linear/factor_cost.cc linear/linear_solver.cc linear/sparse_ldlt.cc
          linear/sparse_lu.cc
  PUBLIC hooke_expr
  PRIVATE Eigen3::Eigen)

# Linked statically, LLVM adds a few milliseconds to a process's start in place of twenty.
llvm_map_components_to_libnames(llvm_libraries orcjit passes nativecodegen)
hooke_library(hooke_native
  SOURCES jit/emit.cc jit/lanes.cc jit/native.cc jit/packs.cc
  PUBLIC hooke_expr
  PRIVATE ${llvm_libraries} "${SLEEF_LIBRARY}")
target_include_directories(hooke_native SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
# Its time goes to LLVM's own code.
hooke_optimize_lightly(hooke_native)

hooke_library(hooke_jit
  SOURCES jit/compilation_unit.cc jit/kernel.cc
  PUBLIC hooke_linear hooke_native)

hooke_library(hooke_system
  SOURCES
    system/adaptive_rewrites.cc
    system/definition.cc
    system/functions.cc
    system/layout.cc
    system/observers.cc
    system/parameter_reads.cc
    system/pulse_features.cc
    system/sensitivity.cc
    system/sliding.cc
    system/switches.cc
    system/system.cc
    system/wraps.cc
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
    integrate/methods.cc
    integrate/simulation.cc
    integrate/stepper.cc
    integrate/tableau.cc
    integrate/checks/chattering.cc
    integrate/checks/diagnosis.cc
    integrate/checks/gradient_conditioning.cc
    integrate/checks/lagrangian_jumps.cc
    integrate/checks/pulse_guard.cc
    integrate/checks/stability.cc
    integrate/checks/step_audit.cc
    integrate/checks/watchdog.cc
    integrate/contact/contact_body.cc
    integrate/contact/impacts.cc
    integrate/contact/impulses.cc
    integrate/contact/resting_contact.cc
    integrate/driver/batched_steps.cc
    integrate/driver/checkpoint.cc
    integrate/driver/driver.cc
    integrate/driver/observations.cc
    integrate/driver/set.cc
    integrate/driver/singularities.cc
    integrate/driver/step.cc
    integrate/driver/step_loop.cc
    integrate/driver/step_retries.cc
    integrate/driver/step_size_controller.cc
    integrate/driver/step_truncation.cc
    integrate/events/event_iteration.cc
    integrate/events/running_maxima.cc
    integrate/events/saltation.cc
    integrate/events/time_events.cc
    integrate/run/archive.cc
    integrate/run/build_stamp.cc
    integrate/run/changes.cc
    integrate/run/checkpoint_format.cc
    integrate/run/clock.cc
    integrate/run/friction_smoothing.cc
    integrate/run/pending_step.cc
    integrate/run/rate_probes.cc
    integrate/run/run.cc
    integrate/run/sampler.cc
    integrate/run/settings.cc
    integrate/run/small_states.cc
    integrate/run/tolerance.cc
    integrate/schemes/adams.cc
    integrate/schemes/automatic.cc
    integrate/schemes/dop853_tableau.cc
    integrate/schemes/lie.cc
    integrate/schemes/multirate.cc
    integrate/schemes/newton.cc
    integrate/schemes/point_stepper.cc
    integrate/schemes/radau.cc
    integrate/schemes/rosenbrock.cc
    integrate/schemes/runge_kutta.cc
    integrate/schemes/scheme.cc
    integrate/schemes/spectrum.cc
    integrate/schemes/splitting.cc
    integrate/schemes/stiff.cc
    integrate/switches/locator.cc
    integrate/switches/modes.cc
    integrate/switches/twins.cc
  PUBLIC hooke_strands hooke_scene_proto
  PRIVATE Eigen3::Eigen hooke_checkpoint_proto "${LAPACK_LIBRARY}")

# Saved states are stamped with a hash of the sources, so that no other build reads their private
# part.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS *.cc *.h)
set(source_hash "${HOOKE_GENERATED_DIR}/hooke/source_hash.inc")
add_custom_command(
  OUTPUT "${source_hash}"
  COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}" "-DOUTPUT=${source_hash}"
          -P "${PROJECT_SOURCE_DIR}/cmake/HashSources.cmake"
  DEPENDS ${core_sources}
  VERBATIM)
add_custom_target(hooke_source_hash DEPENDS "${source_hash}")
add_dependencies(hooke_integrate hooke_source_hash)
set_source_files_properties(integrate/run/build_stamp.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

hooke_library(hooke_model
  SOURCES
    model/compare.cc
    model/model.cc
    model/origin.cc
    model/assemble/events.cc
    model/assemble/initial.cc
    model/assemble/integrator.cc
    model/assemble/outputs.cc
    model/assemble/rates.cc
    model/data/calendar.cc
    model/data/data_file.cc
    model/data/scene_data.cc
    model/equations/equation_text.cc
    model/equations/equations.cc
    model/equations/lagrangian.cc
    model/equations/mass_matrix.cc
    model/equations/matching.cc
    model/equations/variable.cc
    model/language/assignment.cc
    model/language/builtins.cc
    model/language/expression.cc
    model/language/formula.cc
    model/language/indexing.cc
    model/language/networks.cc
    model/language/parameters.cc
    model/language/tables.cc
    model/language/time_rounding.cc
    model/language/tabulate.cc
    model/language/tracer.cc
    model/mechanics/contact.cc
    model/mechanics/energy_watch.cc
    model/mechanics/obstacles.cc
    model/mechanics/point_model.cc
    model/mechanics/space/surroundings.cc
    model/mechanics/space/vectors.cc
    model/mechanics/world.cc
    model/mechanics/bodies/bodies.cc
    model/mechanics/bodies/body_dynamics.cc
    model/mechanics/bodies/body_entry.cc
    model/mechanics/bodies/rotation.cc
    model/mechanics/particles/attachment.cc
    model/mechanics/particles/growth.cc
    model/mechanics/newtons_law.cc
    model/mechanics/particles/particles.cc
    model/mechanics/particles/strand.cc
    model/mechanics/particles/strand_forces.cc
    model/mechanics/springs/body_springs.cc
    model/mechanics/springs/spring_law.cc
    model/mechanics/springs/spring_list.cc
    model/mechanics/springs/springs.cc
    model/objective/cost.cc
    model/objective/data_columns.cc
    model/objective/measurements.cc
    model/objective/objective.cc
    model/objective/search_options.cc
    model/unread_parameters.cc
  PUBLIC hooke_integrate)
# It runs once for each scene, and is the largest part to build.
hooke_optimize_lightly(hooke_model)

hooke_library(hooke_optimize
  SOURCES
    optimize/gradient_run.cc
    optimize/optimization.cc
    optimize/run_check.cc
    optimize/sweep.cc
    optimize/adjoint/adjoint_run.cc
    optimize/adjoint/activity.cc
    optimize/adjoint/pullbacks.cc
    optimize/adjoint/reverse_sweep.cc
    optimize/adjoint/step_loops.cc
    optimize/adjoint/tape.cc
    optimize/evaluate/cost_run.cc
    optimize/evaluate/evaluation.cc
    optimize/evaluate/failure_cause.cc
    optimize/evaluate/fit_report.cc
    optimize/evaluate/fit_run.cc
    optimize/evaluate/gradient_check.cc
    optimize/evaluate/search_space.cc
    optimize/optimizers/descent.cc
    optimize/optimizers/global_search.cc
    optimize/optimizers/lbfgs.cc
    optimize/problem/least_squares.cc
    optimize/optimizers/levenberg_marquardt.cc
    optimize/optimizers/multistart_fit.cc
    optimize/optimizers/nlopt_adapter.cc
    optimize/optimizers/optimizer.cc
    optimize/optimizers/restarting.cc
    optimize/optimizers/saddle_escape.cc
    optimize/optimizers/lbfgs_driver.cc
    optimize/sweeps/lane_run.cc
    optimize/sweep_part.cc
  PUBLIC hooke_model
  PRIVATE "${NLOPT_LIBRARY}" "${CMINPACK_LIBRARY}" "${LAPACK_LIBRARY}" "${BLAS_LIBRARY}"
          "${GFORTRAN_LIBRARY}")
target_sources(hooke_optimize PRIVATE "${LBFGSB_OBJECT}")
target_include_directories(hooke_optimize SYSTEM PRIVATE "${CMINPACK_INCLUDE_DIR}")

add_library(hooke_core INTERFACE)
add_library(hooke::core ALIAS hooke_core)
target_link_libraries(hooke_core INTERFACE hooke_optimize)

# op.cc defines a macro that changes what a header declares.
set_source_files_properties(expr/ir/op.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
