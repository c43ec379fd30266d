# Builds the libraries into a prefix laid out as a release archive is, and imports their targets from it.

find_program(ROIRISK_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin" REQUIRED
             DOC "Cargo, from https://rustup.rs")
set(ROIRISK_BUILDER "${ROIRISK_CARGO}" CACHE FILEPATH "What compiles: Cargo, or a stand-in such as cargo-zigbuild")
set(ROIRISK_TARGET "" CACHE STRING "Rust's name for the platform to build for; empty for this one")
set(ROIRISK_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Cargo's target directory for the libraries")
option(ROIRISK_SCORING_ONLY "Leave DICOM and radiomics out of the libraries" OFF)

if(ROIRISK_SCORING_ONLY)
  set(features --no-default-features --features ffi)
else()
  set(features --no-default-features --features ffi,images,parameters)
endif()

if(ROIRISK_TARGET)
  # cargo-zigbuild takes a glibc version after the triple.
  string(REGEX REPLACE "\\.[0-9.]+$" "" triple "${ROIRISK_TARGET}")
  set(target_option --target "${ROIRISK_TARGET}")
  set(target_folder "${triple}/")
elseif(CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "roirisk: set ROIRISK_TARGET to Rust's name for the platform, such as aarch64-unknown-linux-gnu")
else()
  execute_process(COMMAND "${ROIRISK_CARGO}" -vV OUTPUT_VARIABLE about_cargo COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE ".*host: ([^\r\n]+).*" "\\1" triple "${about_cargo}")
  set(target_option "")
  set(target_folder "")
endif()

# Each `*_file` is a path in the prefix. `link_file` is what `-lroirisk` finds.
set(static_file lib/libroirisk.a)
set(soname "")
set(link_argument "")
set(static_link_options "")
if(triple MATCHES "windows")
  set(built_shared roirisk.dll)
  set(shared_file bin/roirisk.dll)
  set(link_file lib/libroirisk.dll.a)
  set(system_libraries kernel32 ntdll userenv ws2_32 dbghelp)
  if(triple MATCHES "msvc")
    set(link_file lib/roirisk.dll.lib)
    set(static_file lib/roirisk.lib)
  endif()
elseif(triple MATCHES "apple")
  set(built_shared libroirisk.dylib)
  set(soname @rpath/libroirisk.1.dylib)
  set(shared_file lib/libroirisk.1.dylib)
  set(link_file lib/libroirisk.dylib)
  set(link_argument "-Clink-arg=-Wl,-install_name,${soname}")
  set(system_libraries System m)
else()
  set(built_shared libroirisk.so)
  set(soname libroirisk.so.1)
  set(shared_file lib/${soname})
  set(link_file lib/libroirisk.so)
  set(link_argument "-Clink-arg=-Wl,-soname,${soname}")
  set(system_libraries util rt pthread m dl)
  # Otherwise a plugin that links the static library exports Rust's runtime.
  set(static_link_options "-Wl,--exclude-libs,libroirisk.a")
endif()

set(prefix "${PROJECT_BINARY_DIR}/prefix")
set(built "${ROIRISK_TARGET_DIR}/${target_folder}dist")
file(MAKE_DIRECTORY "${prefix}/bin" "${prefix}/lib")
cmake_path(GET shared_file FILENAME shared_name)
cmake_path(GET static_file FILENAME static_name)
cmake_path(GET link_file FILENAME link_name)
if(triple MATCHES "windows")
  set(make_link_file copy_if_different "${built}/${link_name}")
else()
  set(make_link_file create_symlink "${shared_name}")
endif()

# Hot code is inlined by hand. Less inlining and unrolling of the rest makes the library a tenth smaller, and no slower.
set(compact -Cllvm-args=-unroll-runtime=false -Cllvm-args=-inline-threshold=75 -Cllvm-args=-inlinehint-threshold=250)

# Naming the crate types leaves out the rlib, which would turn off link-time optimisation.
add_custom_target(roirisk_libraries ALL
  COMMAND "${ROIRISK_BUILDER}" rustc --locked --lib ${features} --profile dist ${target_option}
          --crate-type cdylib --crate-type staticlib --target-dir "${ROIRISK_TARGET_DIR}" -- ${compact} ${link_argument}
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${built}/${built_shared}" "${prefix}/${shared_file}"
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${built}/${static_name}" "${prefix}/${static_file}"
  COMMAND "${CMAKE_COMMAND}" -E ${make_link_file} "${prefix}/${link_file}"
  BYPRODUCTS "${prefix}/${shared_file}" "${prefix}/${static_file}" "${prefix}/${link_file}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  USES_TERMINAL VERBATIM)

file(GLOB_RECURSE headers RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/include/*")
foreach(header IN LISTS headers)
  configure_file("${PROJECT_SOURCE_DIR}/${header}" "${prefix}/${header}" COPYONLY)
endforeach()

set(package "${prefix}/lib/cmake/roirisk")
configure_file("${CMAKE_CURRENT_LIST_DIR}/roiriskConfig.cmake.in" "${package}/roiriskConfig.cmake" @ONLY)
include("${package}/roiriskConfig.cmake")
foreach(target roirisk::roirisk roirisk::static)
  set_target_properties(${target} PROPERTIES IMPORTED_GLOBAL TRUE)
  add_dependencies(${target} roirisk_libraries)
endforeach()
