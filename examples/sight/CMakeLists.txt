# The panel as a module of Sight Viewer 21.1. The build folder is a prefix that Sight can load. See docs/desktop.md.
cmake_minimum_required(VERSION 3.21)
project(RoiriskSight LANGUAGES CXX)

add_subdirectory(../qt panel)
find_path(SIGHT_INCLUDE_DIR service/IService.hpp PATH_SUFFIXES sight REQUIRED)
find_path(SIGHT_VIEWER_DIR profile.xml PATH_SUFFIXES share/sight/SightViewer REQUIRED)
find_package(LibXml2 REQUIRED)
find_package(Python3 REQUIRED)
find_library(DCMDATA_LIBRARY dcmdata REQUIRED)

add_library(roirisk_module_panel MODULE folder.cpp module.cpp workspace.cpp)
set_target_properties(roirisk_module_panel PROPERTIES LIBRARY_OUTPUT_DIRECTORY lib/${CMAKE_LIBRARY_ARCHITECTURE})
target_include_directories(roirisk_module_panel SYSTEM PRIVATE "${SIGHT_INCLUDE_DIR}")
# As Sight itself was built.
target_compile_definitions(roirisk_module_panel PRIVATE
  NDEBUG BOOST_ALL_DYN_LINK BOOST_BIND_GLOBAL_PLACEHOLDERS BOOST_THREAD_PROVIDES_FUTURE BOOST_THREAD_VERSION=2)
target_link_libraries(roirisk_module_panel PRIVATE roirisk_panel LibXml2::LibXml2 "${DCMDATA_LIBRARY}")
foreach(part core data io_base io_dicom service ui_base ui_qt)
  target_link_libraries(roirisk_module_panel PRIVATE -l:libsight_${part}.so.21.1)
endforeach()

add_custom_target(layout ALL
  Python3::Interpreter "${PROJECT_SOURCE_DIR}/layout.py" "${SIGHT_VIEWER_DIR}" "${PROJECT_BINARY_DIR}/share/roirisk")
file(CONFIGURE OUTPUT start @ONLY CONTENT [=[#!/bin/sh
# Starts Sight Viewer with the panel. Usage: sh start [MODEL [STUDY_FOLDER]]
modules="@PROJECT_BINARY_DIR@/share/roirisk"
export ROIRISK_MODEL="$1" ROIRISK_STUDY="$2"
export LD_LIBRARY_PATH=/usr/lib/@CMAKE_LIBRARY_ARCHITECTURE@
exec sightrun -B "$modules" "$modules/RoiriskViewer/profile.xml"
]=])
