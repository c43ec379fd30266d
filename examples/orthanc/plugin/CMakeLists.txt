# The Orthanc plugin. See docs/orthanc.md.
cmake_minimum_required(VERSION 3.21)
project(OrthancRoirisk LANGUAGES CXX)

# CMAKE_PREFIX_PATH may name an unpacked release archive.
find_path(ROIRISK_INCLUDE_DIR roirisk.hpp REQUIRED)
find_library(ROIRISK_LIBRARY roirisk REQUIRED)
find_path(ORTHANC_INCLUDE_DIR orthanc/OrthancCPlugin.h REQUIRED)
find_package(jsoncpp CONFIG REQUIRED)
find_package(Threads REQUIRED)

file(READ explorer.js script)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS explorer.js)
file(CONFIGURE OUTPUT explorer_script.hpp @ONLY
     CONTENT "inline constexpr const char *kExplorerScript = R\"script(@script@)script\";\n")

add_library(OrthancRoirisk MODULE
  automatic.cpp failure.cpp orthanc.cpp plugin.cpp request.cpp service.cpp settings.cpp sources.cpp)
set_target_properties(OrthancRoirisk PROPERTIES
  CXX_STANDARD 17 CXX_STANDARD_REQUIRED ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(OrthancRoirisk PRIVATE -Wall -Wextra -Werror)
target_include_directories(OrthancRoirisk PRIVATE "${ROIRISK_INCLUDE_DIR}" "${PROJECT_BINARY_DIR}")
target_include_directories(OrthancRoirisk SYSTEM PRIVATE "${ORTHANC_INCLUDE_DIR}")
target_link_libraries(OrthancRoirisk PRIVATE "${ROIRISK_LIBRARY}" jsoncpp_lib Threads::Threads)
