# The Qt panel, as the static library roirisk_panel. See docs/desktop.md.
cmake_minimum_required(VERSION 3.21)
project(RoiriskPanel LANGUAGES CXX)

# CMAKE_PREFIX_PATH may name an unpacked release archive.
find_path(ROIRISK_INCLUDE_DIR roirisk.hpp REQUIRED)
find_library(ROIRISK_LIBRARY roirisk REQUIRED)
find_package(Qt5 5.15 REQUIRED COMPONENTS Widgets)
option(ROIRISK_PANEL_TESTS "Build the panel's tests" OFF)

set(CMAKE_AUTOMOC ON)
add_library(roirisk_panel STATIC
  overlay.cpp panel.cpp results_view.cpp sources_form.cpp values_form.cpp wording.cpp work.cpp)
set_target_properties(roirisk_panel PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(roirisk_panel PUBLIC cxx_std_17)
target_include_directories(roirisk_panel PUBLIC "${PROJECT_SOURCE_DIR}" "${ROIRISK_INCLUDE_DIR}")
target_link_libraries(roirisk_panel PUBLIC Qt5::Widgets "${ROIRISK_LIBRARY}")

if(ROIRISK_PANEL_TESTS)
  find_package(Qt5 REQUIRED COMPONENTS Test)
  add_executable(test_panel tests/test_panel.cpp)
  target_link_libraries(test_panel PRIVATE roirisk_panel Qt5::Test)
endif()
