find_package(Boost 1.81 CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
# Even this target would link fmt as a shared library.
set_property(TARGET spdlog::spdlog_header_only PROPERTY INTERFACE_LINK_LIBRARIES fmt::fmt-header-only)
find_path(ARCHIVE_INCLUDE_DIR archive.h REQUIRED)
find_library(STATIC_ARCHIVE libarchive.a REQUIRED)
find_library(STATIC_Z libz.a REQUIRED)

# Third-party libraries are static or used as headers, so that the executable needs only glibc.
# Each is slow to compile, and stays behind a few source files.

# All stages together, for the executable, the tests and the fuzzers.
add_library(probehost_core INTERFACE)

# A stage is a folder. It may include only from the stages that it USES, which are declared above
# it. tests/core/layering_test.cpp reads these declarations and checks the includes against them.
function(add_stage name)
  cmake_parse_arguments(PARSE_ARGV 1 stage "" "" "USES;LIBRARIES")
  list(TRANSFORM stage_USES PREPEND probehost_stage_)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  set(target probehost_stage_${name})
  add_library(${target} STATIC ${sources})
  probehost_unity_build(${target})
  target_include_directories(${target} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PUBLIC ${stage_USES} PRIVATE ${stage_LIBRARIES})
  target_compile_definitions(${target} PRIVATE PROBEHOST_VERSION="${PROJECT_VERSION}")
  target_link_libraries(probehost_core INTERFACE ${target})
endfunction()

set(json nlohmann_json::nlohmann_json)
add_stage(base LIBRARIES Boost::headers spdlog::spdlog_header_only Threads::Threads)
add_stage(model USES base LIBRARIES ${json})
add_stage(judge USES base model)
add_stage(profile USES base model LIBRARIES probehost_common)
add_stage(plan USES base model profile)
add_stage(run USES base model judge plan LIBRARIES ${json})
add_stage(worker USES base model run LIBRARIES probehost::abi Boost::headers ${CMAKE_DL_LIBS})
add_stage(report USES base model judge LIBRARIES probehost_common ${STATIC_ARCHIVE} ${STATIC_Z})
add_stage(triage USES base model judge run LIBRARIES ${json})
add_stage(cli USES base model profile plan run worker judge report triage
          LIBRARIES probehost::abi probehost_common CLI11::CLI11 ${json} Threads::Threads)
target_link_libraries(probehost_core INTERFACE probehost::abi probehost_common)

target_include_directories(probehost_stage_report SYSTEM PRIVATE ${ARCHIVE_INCLUDE_DIR})
# Otherwise libarchive needs the libraries of every format that it can write.
target_link_options(probehost_stage_report INTERFACE LINKER:--gc-sections)
target_compile_definitions(probehost_stage_worker PRIVATE BOOST_DLL_USE_STD_FS PROBEHOST_USE_DRAFTS)
target_compile_definitions(
  probehost_stage_cli PRIVATE PROBEHOST_PLUGINS_FROM_BIN="../${PROBEHOST_PLUGIN_DIR}"
                              PROBEHOST_DATA_FROM_BIN="../${PROBEHOST_DATA_DIR}")

# Fleets are measured in gigabytes.
set_source_files_properties(model/json_reader.cpp model/report_json.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

add_executable(probehost main.cpp)
target_link_libraries(probehost PRIVATE probehost_core)
# Plugins look this table up by name; see draft/libraries.h.
target_link_options(probehost PRIVATE LINKER:--export-dynamic-symbol=probehost_library_checks_0)
probehost_self_contained(probehost)
set_target_properties(probehost PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS probehost RUNTIME DESTINATION bin)
