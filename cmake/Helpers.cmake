# conda's GCC adds an RPATH to its own lib folder. That outranks LD_LIBRARY_PATH, so a probe would
# load conda's libnccl rather than the job's. Link with the same rule, less the RPATH.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=specs OUTPUT_VARIABLE specs_file
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(IS_ABSOLUTE "${specs_file}")
  file(READ "${specs_file}" specs)
  string(REGEX MATCH "\\*link_command:\n[^\n]*\n[^\n]*\n" link_rule "${specs}")
  string(REGEX REPLACE "%{!static:-rpath [^}]*}" "" plain_rule "${link_rule}")
  if(NOT plain_rule STREQUAL link_rule)
    set(PROBEHOST_NO_RPATH "-specs=${PROJECT_BINARY_DIR}/no-rpath.specs")
    file(WRITE "${PROJECT_BINARY_DIR}/no-rpath.specs" "${plain_rule}\n")
  endif()
endif()

# Makes a binary need only glibc, so that it runs on any node, however broken its CUDA.
function(probehost_self_contained target)
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections
                      LINKER:--as-needed LINKER:-z,now LINKER:-z,relro
                      ${PROBEHOST_NO_RPATH})
endfunction()

# Compiles a target's sources as one unit for each folder. Most of the compiler's time goes into the
# templates that the sources share, so this is several times faster. The price is that a name in an
# unnamed namespace must be unique in its folder. A source with options of its own stays apart.
function(probehost_unity_build target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${name})
  endforeach()
endfunction()

# Installs a folder of data files, and links to each from the same place in the build tree.
function(probehost_ship folder destination)
  set(from "${CMAKE_CURRENT_SOURCE_DIR}/${folder}")
  set(to "${PROJECT_BINARY_DIR}/${destination}")
  file(GLOB_RECURSE linked "${to}/*")
  foreach(link IN LISTS linked)
    if(NOT EXISTS "${link}")
      file(REMOVE "${link}")
    endif()
  endforeach()
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${from}" "${from}/*")
  foreach(file IN LISTS files)
    cmake_path(GET file PARENT_PATH parent)
    file(MAKE_DIRECTORY "${to}/${parent}")
    file(CREATE_LINK "${from}/${file}" "${to}/${file}" SYMBOLIC)
  endforeach()
  install(DIRECTORY ${folder}/ DESTINATION ${destination})
endfunction()
