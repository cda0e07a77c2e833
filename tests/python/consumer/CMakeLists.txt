# A project outside this one, which test_packages.py builds against the installed hooke::core.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

find_package(hooke 0.1 REQUIRED)
add_executable(own_stepper "${hooke_DIR}/../../../share/hooke/examples/own_stepper.cc")
target_link_libraries(own_stepper PRIVATE hooke::core)
