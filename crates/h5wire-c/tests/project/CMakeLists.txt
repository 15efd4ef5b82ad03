# Uses the library as a project of its own would. `cargo xtask ci c` builds it.
cmake_minimum_required(VERSION 3.21)
project(h5wire_user C)

set(CMAKE_C_STANDARD 99)
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror)
add_link_options(LINKER:--gc-sections)

set(H5WIRE_EXAMPLES ON)
add_subdirectory(../.. h5wire)

add_executable(walk walk.c)
target_link_libraries(walk PRIVATE h5wire::h5wire)

if(CMAKE_CROSSCOMPILING)
  target_sources(digest PRIVATE cortex_m.c)
  target_sources(walk PRIVATE cortex_m.c)
endif()
