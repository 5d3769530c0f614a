cmake_minimum_required(VERSION 3.25)
project(probehost VERSION 0.2.0 LANGUAGES C CXX)

# A plugin project that fetches this one gets only the SDK, which needs neither CUDA nor GCC 14.
include(CMakeDependentOption)
cmake_dependent_option(PROBEHOST_SDK_ONLY "Provide only the SDK" ON "NOT PROJECT_IS_TOP_LEVEL" OFF)
if(PROBEHOST_SDK_ONLY)
  add_subdirectory(sdk)
  return()
endif()

option(PROBEHOST_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PROBEHOST_WERROR "Treat warnings as errors" OFF)
set(PROBEHOST_SANITIZE "" CACHE PATH
    "An ordinary build. This one then has the host under sanitizers, and borrows the rest from it")
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-missing-field-initializers
                    -ffunction-sections -fdata-sections $<$<BOOL:${PROBEHOST_WERROR}>:-Werror>)
# Nearly all of the code waits on a driver or shuffles text, and takes far longer to compile at
# higher levels. The few hot loops ask for more.
add_compile_options($<$<CONFIG:Release>:-O1>)

# The build tree is laid out as the install is, so the executables find their files in either.
set(PROBEHOST_PLUGIN_DIR lib/probehost/plugins)
set(PROBEHOST_DATA_DIR share/probehost)

find_package(Threads REQUIRED)
# Only the toolkit's headers and compiler are used: nothing links against it.
find_package(CUDAToolkit 12.8 REQUIRED)
find_path(NCCL_INCLUDE_DIR nccl.h REQUIRED)
find_path(VERBS_INCLUDE_DIR infiniband/verbs.h REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)
include(cmake/Helpers.cmake)

add_subdirectory(kernels)
if(PROBEHOST_SANITIZE)
  enable_testing()
  include(tests/fuzz/Sanitized.cmake)
  return()
endif()
add_subdirectory(common)
add_subdirectory(sdk)
add_subdirectory(sdk/lab)
add_subdirectory(sdk/net)
add_subdirectory(sdk/sim)
add_subdirectory(core)
add_subdirectory(fleet)
add_subdirectory(tools)
add_subdirectory(plugins)
probehost_ship(profiles ${PROBEHOST_DATA_DIR}/profiles)
probehost_ship(schemas ${PROBEHOST_DATA_DIR}/schemas)
include(packaging/Packaging.cmake)

if(PROBEHOST_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

# Everything but the tests.
add_custom_target(product)
get_directory_property(product_targets PRODUCT_TARGETS)
add_dependencies(product probehost probehost-tools ${product_targets})
