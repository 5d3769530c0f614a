set(CMAKE_CXX_STANDARD 23)
set(CMAKE_C_VISIBILITY_PRESET default)
set(CMAKE_CXX_VISIBILITY_PRESET default)
set(library_dir lib/probehost/sim)
set(data_dir ${PROBEHOST_DATA_DIR}/sim)

add_library(probehost_sim_model STATIC model/heat.cpp model/node.cpp model/world.cpp)
probehost_unity_build(probehost_sim_model)
target_include_directories(probehost_sim_model PUBLIC .)
target_include_directories(probehost_sim_model SYSTEM PUBLIC ${NCCL_INCLUDE_DIR} ${OPENSSL_INCLUDE_DIR})
target_link_libraries(probehost_sim_model PUBLIC probehost::gpu probehost_compute_rounds)

# The files have other names than the real libraries, so that nothing loads one by mistake.
function(add_stand_in name soname)
  add_library(sim_${name} MODULE ${ARGN})
  probehost_unity_build(sim_${name})
  probehost_self_contained(sim_${name})
  target_link_libraries(sim_${name} PRIVATE probehost_sim_model)
  target_link_options(sim_${name} PRIVATE LINKER:-soname,${soname} LINKER:--no-undefined LINKER:-Bsymbolic
                      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  set_target_properties(sim_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${library_dir})
  install(TARGETS sim_${name} LIBRARY DESTINATION ${library_dir})
  set_property(DIRECTORY ${PROJECT_SOURCE_DIR} APPEND PROPERTY PRODUCT_TARGETS sim_${name})
endfunction()

add_stand_in(cuda libcuda.so.1 cuda/api_context.cpp cuda/api_kernels.cpp cuda/api_memory.cpp
             cuda/api_start.cpp cuda/compute.cpp cuda/driver.cpp cuda/memory.cpp cuda/wear.cpp)
add_stand_in(nvml libnvidia-ml.so.1 nvml/confidential.cpp nvml/device.cpp nvml/health.cpp
             nvml/library.cpp nvml/sensors.cpp)
add_stand_in(nccl libnccl.so.2 nccl/api.cpp nccl/network.cpp nccl/setup.cpp)
add_stand_in(verbs libibverbs.so.1 verbs/api.cpp verbs/wire.cpp)
target_include_directories(sim_verbs SYSTEM PRIVATE ${VERBS_INCLUDE_DIR})
add_stand_in(fence fence.so launcher/fence.c)
set_source_files_properties(cuda/memory.cpp PROPERTIES COMPILE_OPTIONS -O3)

add_executable(probehost-sim launcher/adapters.cpp launcher/describe.cpp launcher/files.cpp
                             launcher/main.cpp launcher/root.cpp)
probehost_unity_build(probehost-sim)
probehost_self_contained(probehost-sim)
target_link_libraries(probehost-sim PRIVATE probehost_sim_model probehost_common)
target_compile_definitions(probehost-sim PRIVATE PROBEHOST_SIM_LIBRARIES="../${library_dir}"
                                                 PROBEHOST_SIM_DATA="../${data_dir}")
set_target_properties(probehost-sim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS probehost-sim RUNTIME DESTINATION bin)
set_property(DIRECTORY ${PROJECT_SOURCE_DIR} APPEND PROPERTY PRODUCT_TARGETS probehost-sim)
probehost_ship(nodes ${data_dir}/nodes)
probehost_ship(faults ${data_dir}/faults)
