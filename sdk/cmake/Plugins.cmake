# The functions that plugin projects call. They serve an install, the build tree and the source tree
# alike, through these global properties:
#   PROBEHOST_SDK_DIR  holds src/, gpu/ and testing/      PROBEHOST_BIN_DIR  holds probehost, if known
# and the target probehost::abi; with gpu/, also probehost::kernels.

# The C++ layer is compiled by the plugin's own compiler, once for each project.
function(_probehost_part part folder)
  if(TARGET probehost_${part})
    return()
  endif()
  get_property(sdk GLOBAL PROPERTY PROBEHOST_SDK_DIR)
  file(GLOB sources CONFIGURE_DEPENDS "${sdk}/${folder}/*.cpp")
  add_library(probehost_${part} STATIC ${sources})
  add_library(probehost::${part} ALIAS probehost_${part})
  target_compile_features(probehost_${part} PUBLIC cxx_std_17)
  target_link_libraries(probehost_${part} PUBLIC ${ARGN})
  set_target_properties(probehost_${part} PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                     CXX_VISIBILITY_PRESET hidden)
endfunction()

function(_probehost_sdk)
  _probehost_part(sdk src probehost::abi -pthread ${CMAKE_DL_LIBS})
endfunction()

function(_probehost_gpu)
  if(TARGET probehost_gpu)
    return()
  elseif(NOT TARGET probehost::kernels)
    message(FATAL_ERROR "GPU needs an install of probehost, or PROBEHOST_SDK_ONLY=OFF")
  endif()
  find_package(CUDAToolkit 12.8 REQUIRED)
  find_path(PROBEHOST_NVML_INCLUDE_DIR nvml.h HINTS ${CUDAToolkit_INCLUDE_DIRS} REQUIRED)
  _probehost_sdk()
  _probehost_part(gpu gpu probehost::sdk probehost::kernels)
  target_include_directories(probehost_gpu SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS}
                                                         ${PROBEHOST_NVML_INCLUDE_DIR})
endfunction()

# probehost_add_plugin(NAME [GPU] SOURCE...) builds NAME.so, which exports one symbol.
# C++ sources get the C++ layer, and GPU adds its gpu/ part.
function(probehost_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GPU" "" "")
  add_library(${name} MODULE ${arg_UNPARSED_ARGUMENTS})
  set_target_properties(${name} PROPERTIES PREFIX "" SUFFIX ".so")
  target_link_libraries(${name} PRIVATE probehost::abi)
  target_link_options(
    ${name} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map"
    LINKER:--no-undefined LINKER:--undefined=probehost_plugin_library)
  if(arg_UNPARSED_ARGUMENTS MATCHES "\\.(cpp|cc|cxx)(;|$)")
    _probehost_sdk()
    target_link_libraries(${name} PRIVATE probehost::sdk)
  endif()
  if(arg_GPU)
    _probehost_gpu()
    target_link_libraries(${name} PRIVATE probehost::gpu)
  endif()
endfunction()

# A GPU's code is the same for every CPU. So a cross build, for which nvcc lacks the headers, copies
# it from the native build that PROBEHOST_FATBINS_FROM names.
function(_probehost_fatbin fatbin nvcc source)
  if(PROBEHOST_FATBINS_FROM)
    file(RELATIVE_PATH name "${CMAKE_BINARY_DIR}" "${fatbin}")
    set(native "${PROBEHOST_FATBINS_FROM}/${name}")
    add_custom_command(OUTPUT "${fatbin}" COMMAND "${CMAKE_COMMAND}" -E copy "${native}" "${fatbin}"
                       DEPENDS "${native}" VERBATIM)
    return()
  endif()
  add_custom_command(
    OUTPUT "${fatbin}"
    COMMAND "${nvcc}" -fatbin -ccbin "${CMAKE_CXX_COMPILER}" -Wno-deprecated-gpu-targets ${ARGN}
            -MD -MF "${fatbin}.d" "${source}" -o "${fatbin}"
    DEPENDS "${source}"
    DEPFILE "${fatbin}.d"
    VERBATIM)
endfunction()

# probehost_add_kernels(TARGET FUNCTION FILE.cu [NVCC_FLAG...]) embeds a fatbin, and defines
#   extern "C" const void* FUNCTION();
# which returns it for cuModuleLoadData. Without flags it is built for all major architectures.
function(probehost_add_kernels target function file)
  find_package(CUDAToolkit REQUIRED)
  # nvcc finds its parts from its own place, so it must not be run through a link.
  file(REAL_PATH "${CUDAToolkit_NVCC_EXECUTABLE}" nvcc)
  file(REAL_PATH "${file}" source)
  set(flags ${ARGN})
  if(NOT flags)
    set(flags -arch=all-major)
  endif()
  set(fatbin "${CMAKE_CURRENT_BINARY_DIR}/${function}.fatbin")
  _probehost_fatbin("${fatbin}" "${nvcc}" "${source}" ${flags})
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/fatbin.cpp.in" "${fatbin}.cpp" @ONLY)
  target_sources(${target} PRIVATE "${fatbin}.cpp")
  set_source_files_properties("${fatbin}.cpp" PROPERTIES OBJECT_DEPENDS "${fatbin}")
endfunction()

# probehost_add_plugin_test(NAME SOURCE...) adds two tests of that plugin: `probehost check`, and
# either a C++ program that uses <probehost/testing.hpp> or a shell script.
function(probehost_add_plugin_test name)
  get_property(bin GLOBAL PROPERTY PROBEHOST_BIN_DIR)
  if(NOT bin)
    find_program(PROBEHOST_PROGRAM probehost)
    if(NOT PROBEHOST_PROGRAM)
      message(WARNING "probehost is not on the PATH, so ${name} gets no tests")
      return()
    endif()
    cmake_path(GET PROBEHOST_PROGRAM PARENT_PATH bin)
  endif()
  add_test(NAME ${name}-check COMMAND "${bin}/probehost" check $<TARGET_FILE:${name}>)
  if(ARGN MATCHES "\\.sh$")
    add_test(NAME ${name}-test COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/${ARGN}")
  else()
    _probehost_sdk()
    _probehost_part(testing testing probehost::sdk)
    add_executable(${name}-test ${ARGN})
    target_link_libraries(${name}-test PRIVATE probehost::testing)
    add_test(NAME ${name}-test COMMAND ${name}-test)
  endif()
  set_property(TEST ${name}-test PROPERTY ENVIRONMENT "PROBEHOST_TEST_BIN=${bin}"
                                          "PROBEHOST_TEST_PLUGIN=$<TARGET_FILE:${name}>")
endfunction()
