# What the probes rdma and nccl-allreduce share: RDMA ports, traffic through libibverbs, and the search
# among pairs of nodes. Like the lab, it is not installed.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(probehost_net STATIC ${sources})
probehost_unity_build(probehost_net)
target_include_directories(probehost_net SYSTEM PUBLIC ${VERBS_INCLUDE_DIR})
target_link_libraries(probehost_net PUBLIC probehost_lab)
