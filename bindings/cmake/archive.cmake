# Completes the prefix of library.cmake, for `cmake --install` and for the `package` target.

option(ROIRISK_WITH_COMMAND "Put the roirisk command in the archive" ON)

include(CMakePackageConfigHelpers)
# Functions are only ever added, so any later release will do.
write_basic_package_version_file("${package}/roiriskConfigVersion.cmake" COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

list(JOIN system_libraries " -l" system_flags)
configure_file("${CMAKE_CURRENT_LIST_DIR}/roirisk.pc.in" "${prefix}/lib/pkgconfig/roirisk.pc" @ONLY)

if(triple MATCHES "windows")
  file(STRINGS "${prefix}/include/roirisk.h" exports REGEX "^[a-z].*roirisk_[a-z0-9_]+\\(")
  list(TRANSFORM exports REPLACE "^.*(roirisk_[a-z0-9_]+)\\(.*$" "\\1")
  if(ROIRISK_SCORING_ONLY)
    list(FILTER exports EXCLUDE REGEX "^roirisk_(dicom|report)_")
  endif()
  list(JOIN exports "\n  " exports)
  file(WRITE "${prefix}/lib/roirisk.def" "LIBRARY roirisk.dll\nEXPORTS\n  ${exports}\n")
endif()

set(documents "${prefix}/share/doc/roirisk")
file(REMOVE_RECURSE "${documents}")
file(COPY "${PROJECT_SOURCE_DIR}/LICENSE-MIT" "${PROJECT_SOURCE_DIR}/LICENSE-APACHE" DESTINATION "${documents}")
file(COPY "${PROJECT_SOURCE_DIR}/docs/integrating.md" DESTINATION "${documents}")

function(ask_cargo answer)
  execute_process(COMMAND "${ROIRISK_CARGO}" ${ARGN} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
                  OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${answer} "${output}" PARENT_SCOPE)
endfunction()

ask_cargo(toolchain --version)
string(REGEX MATCH "[0-9.]+" toolchain "${toolchain}")
ask_cargo(metadata metadata --locked --format-version 1 --filter-platform "${triple}")
string(REGEX MATCHALL "\"manifest_path\":\"[^\"]+" manifests "${metadata}")
list(TRANSFORM manifests REPLACE "^.*\":\"" "")
list(TRANSFORM manifests REPLACE "\\\\\\\\" "/")

# Lists the crates linked under the given Cargo options, and copies their licences' texts.
function(list_crates file)
  ask_cargo(crates tree --locked --target "${triple}" --edges normal,no-proc-macro --prefix none --no-dedupe
            --format "{p} {l}" ${ARGN})
  string(REPLACE "\n" ";" crates "${crates}")
  list(FILTER crates EXCLUDE REGEX "^roirisk ")
  list(REMOVE_DUPLICATES crates)
  list(SORT crates)
  foreach(crate IN LISTS crates)
    string(REGEX REPLACE "^([^ ]+) v([^ ]+).*" "\\1-\\2" folder "${crate}")
    string(REPLACE "+" "\\+" pattern "/${folder}/")
    set(manifest ${manifests})
    list(FILTER manifest INCLUDE REGEX "${pattern}")
    cmake_path(GET manifest PARENT_PATH source)
    if(NOT IS_DIRECTORY "${source}")
      message(FATAL_ERROR "roirisk: cannot find the source of ${crate}, for its licence")
    endif()
    file(GLOB texts "${source}/LICEN[CS]E*" "${source}/licen[cs]e*" "${source}/COPY*" "${source}/NOTICE*")
    # A crate may offer Apache's licence without shipping it. Its text names no holder.
    if(NOT texts AND crate MATCHES "OR Apache-2.0")
      set(texts "${PROJECT_SOURCE_DIR}/LICENSE-APACHE")
    endif()
    file(COPY ${texts} DESTINATION "${documents}/licences/${folder}")
  endforeach()
  list(JOIN crates "\n" crates)
  file(WRITE "${documents}/${file}" "Rust standard library v${toolchain} MIT OR Apache-2.0\n${crates}\n")
endfunction()

list_crates(crates-in-library.txt ${features})

if(ROIRISK_WITH_COMMAND)
  list_crates(crates-in-command.txt)
  if(triple MATCHES "windows")
    set(command roirisk.exe)
  else()
    set(command roirisk)
  endif()
  # In the checkout's own target directory: with MSVC, the command and the DLL would share one roirisk.pdb.
  ask_cargo(workspace metadata --format-version 1 --no-deps)
  string(JSON command_target_dir GET "${workspace}" target_directory)
  add_custom_target(roirisk_command ALL
    COMMAND "${ROIRISK_BUILDER}" build --locked --release --bin roirisk ${target_option}
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${command_target_dir}/${target_folder}release/${command}"
            "${prefix}/bin/${command}"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    USES_TERMINAL VERBATIM)
else()
  file(REMOVE "${prefix}/bin/roirisk" "${prefix}/bin/roirisk.exe")
endif()

install(DIRECTORY "${prefix}/" DESTINATION . USE_SOURCE_PERMISSIONS)

if(triple MATCHES "windows")
  set(CPACK_GENERATOR ZIP)
else()
  set(CPACK_GENERATOR TGZ)
endif()
set(CPACK_PACKAGE_FILE_NAME "roirisk-${PROJECT_VERSION}-${triple}")
include(CPack)
