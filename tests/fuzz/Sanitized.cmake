# The host and its tests under ASan and UBSan, and the libFuzzer targets. It needs Clang.
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
add_compile_options(${sanitizers} -fsanitize=fuzzer-no-link -gline-tables-only -O0
                    -D_GLIBCXX_ASSERTIONS -Wno-everything)
# A RUNPATH, unlike an RPATH, lets the simulator's libraries come first.
# The system's libstdc++ may be older than the toolchain's headers, and then leaves std::cerr unset.
cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH compiler_folder)
set(CMAKE_BUILD_RPATH ${compiler_folder}/../lib)
add_link_options(${sanitizers} LINKER:--enable-new-dtags)
# The sanitizers' runtime needs the shared C++ library.
function(probehost_self_contained target)
endfunction()

add_subdirectory(common)
add_subdirectory(sdk)
add_subdirectory(core)
add_subdirectory(fleet)
add_subdirectory(tools)
# Unoptimised code builds far sooner, but the fuzzers spend their time in these.
set_source_files_properties(core/run/protocol.cpp DIRECTORY core
                            PROPERTIES COMPILE_OPTIONS -O1)
set_source_files_properties(common/pattern.cpp DIRECTORY common PROPERTIES COMPILE_OPTIONS -O1)

# probehost-sim is copied, since it runs the probehost that is beside it.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/probehost)
foreach(folder lib/probehost/plugins lib/probehost/test-plugins lib/probehost/sim
               share/probehost/profiles share/probehost/sim)
  file(CREATE_LINK ${PROBEHOST_SANITIZE}/${folder} ${PROJECT_BINARY_DIR}/${folder} SYMBOLIC)
endforeach()
configure_file(${PROBEHOST_SANITIZE}/bin/probehost-sim bin/probehost-sim COPYONLY)

find_package(Catch2 3.4 CONFIG REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)
include(Catch)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

file(GLOB sources CONFIGURE_DEPENDS tests/core/*.cpp tests/sdk/workers_test.cpp
     tests/triage/triage_test.cpp tests/support/*.cpp)
add_executable(probehost-tests ${sources})
probehost_unity_build(probehost-tests)
target_include_directories(probehost-tests PRIVATE tests)
target_compile_definitions(probehost-tests PRIVATE PROBEHOST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(probehost-tests PRIVATE probehost_fleet probehost::sdk Catch2::Catch2WithMain
                                              nlohmann_json::nlohmann_json)

# A worker's report would end up in a probe's output, where no test looks, so all go to files. The
# tests crash workers on purpose, and expect the signal.
set(reports ${PROJECT_BINARY_DIR}/reports)
set(settings log_path=${reports}/report:handle_segv=0)
add_test(NAME "earlier reports are cleared" COMMAND sh -c "rm -rf \"$0\" && mkdir -m 777 \"$0\"" ${reports})
add_test(NAME "no process has met a sanitizer" COMMAND sh -c "! cat \"$0\"/* 2>/dev/null" ${reports})
set_tests_properties("earlier reports are cleared" PROPERTIES FIXTURES_SETUP reports)
set_tests_properties("no process has met a sanitizer" PROPERTIES FIXTURES_CLEANUP reports)
catch_discover_tests(
  probehost-tests DISCOVERY_MODE PRE_TEST
  PROPERTIES TIMEOUT 300 FIXTURES_REQUIRED reports ENVIRONMENT ASAN_OPTIONS=${settings})

add_custom_target(sanitized DEPENDS probehost probehost-tools probehost-tests)
foreach(name protocol profile report triage dump evidence)
  add_executable(fuzz-${name} tests/fuzz/${name}.cpp)
  target_include_directories(fuzz-${name} PRIVATE tests plugins)
  target_compile_definitions(fuzz-${name} PRIVATE PLUGINS="${PROJECT_BINARY_DIR}/${PROBEHOST_PLUGIN_DIR}")
  target_link_libraries(fuzz-${name} PRIVATE probehost_fleet)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(sanitized fuzz-${name})
  add_test(NAME "fuzz: ${name}" COMMAND ${PROJECT_SOURCE_DIR}/tests/fuzz/run.sh ${PROJECT_BINARY_DIR} ${name})
endforeach()
target_sources(fuzz-evidence PRIVATE plugins/confidential-compute/evidence.cpp
                                     plugins/confidential-compute/report.cpp sdk/gpu/api.cpp)
target_include_directories(fuzz-evidence SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(fuzz-evidence PRIVATE probehost::sdk OpenSSL::Crypto)

file(GLOB sources CONFIGURE_DEPENDS plugins/jobs/*.cpp)
list(FILTER sources EXCLUDE REGEX "/plugin\\.cpp$")
add_library(jobs-parts STATIC ${sources})
probehost_unity_build(jobs-parts)
set_source_files_properties(plugins/jobs/keyword_filter.cpp PROPERTIES COMPILE_OPTIONS -O1)
target_compile_definitions(jobs-parts PUBLIC PROBEHOST_USE_DRAFTS)
target_link_libraries(jobs-parts PUBLIC probehost::sdk probehost_common)
include(plugins/jobs/Libraries.cmake)
target_link_libraries(fuzz-triage PRIVATE jobs-parts)
target_link_libraries(fuzz-dump PRIVATE jobs-parts)
