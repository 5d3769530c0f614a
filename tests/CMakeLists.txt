find_package(Catch2 3.4 CONFIG REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)
include(Catch)
add_compile_options(-O0)

# Plugins and files that only the tests use.
set(fixture_dir lib/probehost/test-plugins)
function(add_fixture name source)
  probehost_add_plugin(${name} fixtures/${source})
  probehost_self_contained(${name})
  target_compile_definitions(${name} PRIVATE NAME="${name}" ${ARGN})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                           ${PROJECT_BINARY_DIR}/${fixture_dir})
endfunction()

add_fixture(scripted scripted.cpp)
add_fixture(unruly unruly.cpp)
add_fixture(plain plain.c)
add_fixture(without-entry plain.c WITHOUT_ENTRY)
add_fixture(future-abi plain.c ABI=99)
add_fixture(crashes-on-load plain.c CRASHES)
add_fixture(hangs-on-load plain.c HANGS)
# Out of the way of the commands that load every plugin.
set_target_properties(hangs-on-load PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                               ${PROJECT_BINARY_DIR}/${fixture_dir}/slow)
add_fixture(broad plain.c BROAD)
set_target_properties(broad PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                       ${PROJECT_BINARY_DIR}/${fixture_dir}/broad)
add_fixture(job-reader job_reader.c PROBEHOST_USE_DRAFTS)
add_fixture(misdescribed plain.c MISDESCRIBED)
add_fixture(needs-library plain.c)
add_library(vanished SHARED fixtures/plain.c)
target_compile_definitions(vanished PRIVATE NAME="vanished" WITHOUT_ENTRY)
target_link_libraries(vanished PRIVATE probehost::abi)
target_link_libraries(needs-library PRIVATE -Wl,--no-as-needed vanished)
set_target_properties(needs-library PROPERTIES SKIP_BUILD_RPATH ON)
set_target_properties(without-entry PROPERTIES LINK_OPTIONS "")
add_library(marks MODULE fixtures/marks.c)
set_target_properties(marks PROPERTIES PREFIX "" SKIP_BUILD_RPATH ON LIBRARY_OUTPUT_DIRECTORY
                                                                     ${PROJECT_BINARY_DIR}/${fixture_dir}/libraries)

# gpu-compute with kernels that make one mistake, for Hopper.
probehost_add_plugin(flipping-compute ${PROJECT_SOURCE_DIR}/plugins/gpu-compute/plugin.cpp)
probehost_self_contained(flipping-compute)
target_compile_definitions(flipping-compute PRIVATE PLUGIN_VERSION="flipping")
target_link_libraries(flipping-compute PRIVATE gpu-compute-parts)
add_compute_kernels(flipping-compute fixtures/flipping_kernels.cu -gencode=arch=compute_89,code=compute_89)
set_target_properties(flipping-compute PROPERTIES OUTPUT_NAME gpu-compute LIBRARY_OUTPUT_DIRECTORY
                                                  ${PROJECT_BINARY_DIR}/${fixture_dir}/flipping)

file(REAL_PATH ${CUDAToolkit_NVCC_EXECUTABLE} nvcc)
set(cubin ${PROJECT_BINARY_DIR}/${fixture_dir}/sm_70.cubin)
add_custom_command(
  OUTPUT ${cubin}
  COMMAND ${nvcc} -cubin -arch=sm_70 -Wno-deprecated-gpu-targets -ccbin ${CMAKE_CXX_COMPILER}
          ${CMAKE_CURRENT_SOURCE_DIR}/fixtures/kernel.cu -o ${cubin}
  DEPENDS fixtures/kernel.cu
  VERBATIM)
add_custom_target(test_cubin ALL DEPENDS ${cubin})

add_library(test_support STATIC support/dumps.cpp support/process.cpp support/report.cpp
                                support/terminal.cpp)
probehost_unity_build(test_support)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC probehost::gpu Catch2::Catch2WithMain
                      PRIVATE nlohmann_json::nlohmann_json)

# A RUNPATH, unlike an RPATH, lets the simulator's libraries come first.
function(add_test_program name)
  add_executable(${name} ${ARGN})
  probehost_unity_build(${name})
  target_link_libraries(${name} PRIVATE test_support)
  target_link_options(${name} PRIVATE ${PROBEHOST_NO_RPATH} LINKER:--enable-new-dtags)
  # A library's one object also has code that only links into a plugin.
  target_link_options(${name} PRIVATE LINKER:--gc-sections)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
                                           BUILD_RPATH $<TARGET_FILE_DIR:Catch2::Catch2>)
endfunction()

_probehost_part(testing testing probehost::sdk)
file(GLOB sources CONFIGURE_DEPENDS *.cpp core/*.cpp sdk/*.cpp plugins/*.cpp sim/*.cpp triage/*.cpp)
add_test_program(probehost-tests ${sources})
target_include_directories(probehost-tests PRIVATE ${PROJECT_SOURCE_DIR}/plugins)
target_link_libraries(probehost-tests PRIVATE probehost_fleet probehost::testing
                                              confidential-compute-parts OpenSSL::Crypto)
target_compile_definitions(probehost-tests PRIVATE PROBEHOST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
catch_discover_tests(probehost-tests TEST_SPEC ~[slow] DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)
catch_discover_tests(probehost-tests TEST_SPEC [slow] DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120 LABELS slow)

# The lab and the probes' rules, called directly. They need neither the host nor the simulator.
file(GLOB sources CONFIGURE_DEPENDS lab/*.cpp rules/*.cpp)
add_test_program(probehost-rule-tests ${sources})
get_property(parts GLOBAL PROPERTY PLUGIN_PARTS)
target_include_directories(probehost-rule-tests PRIVATE ${PROJECT_SOURCE_DIR}/plugins)
target_link_libraries(probehost-rule-tests PRIVATE ${parts})
catch_discover_tests(probehost-rule-tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)

file(GLOB sources CONFIGURE_DEPENDS gpu/*.cpp)
add_test_program(probehost-gpu-tests ${sources})
target_include_directories(probehost-gpu-tests SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
catch_discover_tests(probehost-gpu-tests DISCOVERY_MODE PRE_TEST TEST_PREFIX "gpu: "
                     PROPERTIES TIMEOUT 300 RESOURCE_LOCK gpu)

foreach(node h100 h100-cc hgx-h100 hgx-h100-ppcie hgx-b200-tdx consumer-pair)
  add_test(NAME "the simulator conforms: ${node}"
           COMMAND probehost-sim ${node} --set latency.scale=0 --
                   $<TARGET_FILE:probehost-gpu-tests> [conformance])
endforeach()
add_test(NAME "the simulator conforms: exclusive-process"
         COMMAND probehost-sim exclusive-process -- $<TARGET_FILE:probehost-gpu-tests> "the compute mode*")

# install/soft_roce.sh runs this program against the real libibverbs.
add_test_program(probehost-verbs-tests verbs/conformance_test.cpp)
target_link_libraries(probehost-verbs-tests PRIVATE probehost_net)
set(roce_node probehost-sim hgx-h100-ib --set adapter.kind=roce --set latency.scale=0)
add_test(NAME "the simulator conforms: verbs" COMMAND ${roce_node} -- $<TARGET_FILE:probehost-verbs-tests>)
add_test(NAME "the simulator conforms: locked memory"
         COMMAND ${roce_node} --set limits.locked_memory=65536 -- $<TARGET_FILE:probehost-verbs-tests> [memlock])

add_test(NAME "the demo shows a healthy node and a broken one"
         COMMAND ${PROJECT_SOURCE_DIR}/scripts/demo.sh)
set_tests_properties("the demo shows a healthy node and a broken one" PROPERTIES LABELS slow
                     ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin)

add_test_program(probehost-bench bench/burn.cpp bench/endurance.cpp bench/gpu.cpp bench/inputs.cpp bench/main.cpp bench/measure.cpp
                 bench/exec.cpp bench/network.cpp bench/scaling.cpp bench/triage.cpp)
target_link_libraries(probehost-bench PRIVATE probehost_lab)
add_executable(probehost-bare-context bench/bare_context.cpp)
probehost_self_contained(probehost-bare-context)
target_include_directories(probehost-bare-context SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(probehost-bare-context PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(probehost-bare-context PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                        ${PROJECT_BINARY_DIR}/bin)
# fuzz/Sanitized.cmake builds these with libFuzzer. Here they meet the project's warnings and lint.
file(GLOB sources CONFIGURE_DEPENDS fuzz/*.cpp)
add_library(fuzz_targets OBJECT ${sources})
target_include_directories(fuzz_targets PRIVATE . ${PROJECT_SOURCE_DIR}/plugins)
target_compile_definitions(fuzz_targets PRIVATE PLUGINS="")
target_link_libraries(fuzz_targets PRIVATE probehost_core jobs-parts)

add_subdirectory(install)
add_subdirectory(released)

# The tests in install/ build these as a vendor would. Here they meet the project's warnings and lint.
file(GLOB sources CONFIGURE_DEPENDS ../examples/*/*.cpp ../sdk/templates/*/*.c*)
add_library(samples OBJECT ${sources})
target_link_libraries(samples PRIVATE probehost::gpu)
set_target_properties(samples probehost_testing PROPERTIES CXX_STANDARD 17)

# What `./dev gpu-kit` adds to an install: the GPU tests, the benchmark and their libraries.
set(kit COMPONENT gpu-tests EXCLUDE_FROM_ALL)
set_target_properties(probehost-gpu-tests probehost-bench PROPERTIES INSTALL_RPATH $ORIGIN/../${fixture_dir})
install(TARGETS probehost-gpu-tests probehost-bench probehost-bare-context
        RUNTIME_DEPENDENCY_SET needed RUNTIME DESTINATION bin ${kit})
install(RUNTIME_DEPENDENCY_SET needed PRE_INCLUDE_REGEXES Catch2 libstdc libgcc_s
        PRE_EXCLUDE_REGEXES . DESTINATION ${fixture_dir} ${kit})
install(FILES ${cubin} DESTINATION ${fixture_dir} ${kit})
install(TARGETS flipping-compute LIBRARY DESTINATION ${fixture_dir}/flipping ${kit})
