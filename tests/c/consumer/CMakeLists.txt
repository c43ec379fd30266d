# A vendor's project. It finds an unpacked archive through CMAKE_PREFIX_PATH, or fetches the source from ROIRISK_URL.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES C)

if(ROIRISK_URL)
  include(FetchContent)
  FetchContent_Declare(roirisk GIT_REPOSITORY "${ROIRISK_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(roirisk)
else()
  find_package(roirisk 0.1 REQUIRED)
endif()

find_package(Threads REQUIRED)
set(examples "${PROJECT_SOURCE_DIR}/../../../examples")

add_executable(host_c "${examples}/c/score_patient.c")
target_link_libraries(host_c PRIVATE roirisk::roirisk Threads::Threads)

add_executable(host_static "${examples}/c/score_patient.c")
target_link_libraries(host_static PRIVATE roirisk::static Threads::Threads)

add_library(plugin MODULE plugin.c)
target_link_libraries(plugin PRIVATE roirisk::static)

if(NOT C_ONLY)
  enable_language(CXX)
  add_executable(host_cpp "${examples}/cpp/score_patient.cpp")
  target_compile_features(host_cpp PRIVATE cxx_std_17)
  target_link_libraries(host_cpp PRIVATE roirisk::roirisk Threads::Threads)
endif()
