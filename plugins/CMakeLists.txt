# The built-in plugins are built as a vendor's are, from the SDK alone.
function(add_builtin name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  probehost_add_plugin(${name} ${ARGN} ${sources})
  probehost_self_contained(${name})
  target_compile_definitions(${name} PRIVATE PLUGIN_VERSION="${PROJECT_VERSION}")
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                           ${PROJECT_BINARY_DIR}/${PROBEHOST_PLUGIN_DIR})
  install(TARGETS ${name} LIBRARY DESTINATION ${PROBEHOST_PLUGIN_DIR})
  set_property(DIRECTORY ${PROJECT_SOURCE_DIR} APPEND PROPERTY PRODUCT_TARGETS ${name})
endfunction()

add_builtin(command)
add_builtin(cuda-init GPU)
add_builtin(gpu-health GPU)
add_builtin(gpu-memory GPU)
add_builtin(p2p-memcpy GPU)
add_builtin(nccl-allreduce GPU)
add_builtin(multi-process-sharing GPU)
add_builtin(confidential-compute GPU)
target_include_directories(nccl-allreduce SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
target_include_directories(confidential-compute SYSTEM PRIVATE ${NCCL_INCLUDE_DIR}
                                                               ${OPENSSL_INCLUDE_DIR})
add_builtin(errors)
