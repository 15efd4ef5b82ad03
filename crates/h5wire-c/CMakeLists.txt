# Builds libh5wire.a with cargo, and offers it as the target h5wire::h5wire. See docs/c.md.
cmake_minimum_required(VERSION 3.21)
project(h5wire C)

set(H5WIRE_RUST_TARGET "" CACHE STRING "Such as thumbv7em-none-eabihf; empty for this machine")
set(H5WIRE_CARGO_FLAGS "" CACHE STRING "A list of more arguments for cargo")
set(H5WIRE_CARGO_TARGET_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
option(H5WIRE_EXAMPLES "Build the example program" ${PROJECT_IS_TOP_LEVEL})
find_program(H5WIRE_CARGO cargo REQUIRED NO_CMAKE_FIND_ROOT_PATH)

set(flags --target-dir "${H5WIRE_CARGO_TARGET_DIR}" ${H5WIRE_CARGO_FLAGS})
if(H5WIRE_RUST_TARGET)
  list(APPEND flags --target "${H5WIRE_RUST_TARGET}")
elseif(CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "h5wire: set H5WIRE_RUST_TARGET to the Rust target that matches the C compiler")
endif()
if(CMAKE_BUILD_TYPE STREQUAL "MinSizeRel")
  list(APPEND flags --config "profile.c.opt-level='z'")
endif()

# Cargo knows what is out of date, so it is asked on every build.
set(library "${H5WIRE_CARGO_TARGET_DIR}/${H5WIRE_RUST_TARGET}/c/libh5wire_c.a")
cmake_path(NORMAL_PATH library)
add_custom_target(h5wire_cargo
  COMMAND "${H5WIRE_CARGO}" rustc --package h5wire-c --lib --crate-type staticlib
          --profile c --features panic-handler ${flags}
  BYPRODUCTS "${library}"
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  USES_TERMINAL VERBATIM)

add_library(h5wire::h5wire STATIC IMPORTED GLOBAL)
add_dependencies(h5wire::h5wire h5wire_cargo)
set_target_properties(h5wire::h5wire PROPERTIES
  IMPORTED_LOCATION "${library}"
  INTERFACE_INCLUDE_DIRECTORIES "${CMAKE_CURRENT_SOURCE_DIR}/include")

if(H5WIRE_EXAMPLES)
  add_executable(digest examples/digest.c)
  target_link_libraries(digest PRIVATE h5wire::h5wire)
endif()
