# The commands that run no probe themselves are a program of their own, so that the host, which root runs on
# every node, holds none of their code. It lies as deep in the install as the host does, and so finds
# the same plugins and profiles.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(probehost-tools ${sources})
probehost_unity_build(probehost-tools)
target_link_libraries(probehost-tools PRIVATE probehost_fleet)
target_link_options(probehost-tools PRIVATE LINKER:--export-dynamic-symbol=probehost_library_checks_0)
probehost_self_contained(probehost-tools)
set_target_properties(probehost-tools PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
install(TARGETS probehost-tools RUNTIME DESTINATION libexec)
