# Builds the library with Cargo, for FetchContent and for release archives. See docs/packaging.md.
cmake_minimum_required(VERSION 3.21)

file(STRINGS Cargo.toml roirisk_version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" roirisk_version "${roirisk_version}")
project(roirisk VERSION ${roirisk_version} LANGUAGES NONE)

include(bindings/cmake/library.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(bindings/cmake/archive.cmake)
endif()
