# The experiments that the built-in probes share. It is not installed, and uses only the public SDK
# and common/, so a vendor's probe can do all that it does.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(probehost_lab STATIC ${sources})
probehost_unity_build(probehost_lab)
target_include_directories(probehost_lab PUBLIC ..)
target_compile_definitions(probehost_lab PUBLIC PROBEHOST_USE_DRAFTS)
target_link_libraries(probehost_lab PUBLIC probehost::gpu probehost_common)
