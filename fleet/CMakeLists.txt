# What compares reports: the view of a fleet, and diff. Only tools/ uses it.
find_package(nlohmann_json 3.11 CONFIG REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(probehost_fleet STATIC ${sources})
probehost_unity_build(probehost_fleet)
target_link_libraries(probehost_fleet PUBLIC probehost_core
                      PRIVATE nlohmann_json::nlohmann_json Threads::Threads)
# Fleets are measured in gigabytes.
set_source_files_properties(digest.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
