# Machine code runs on later minor versions of its major version. The PTX is for the oldest target,
# so that CUDA_FORCE_PTX_JIT=1 works on every GPU, and it also serves GPUs newer than these.
set(targets -gencode=arch=compute_70,code=compute_70)
foreach(architecture 70 75 80 86 89 90 100 120)
  list(APPEND targets -gencode=arch=compute_${architecture},code=sm_${architecture})
endforeach()

# nvcc finds its parts from its own place, so it must not be run through a link.
file(REAL_PATH ${CUDAToolkit_NVCC_EXECUTABLE} nvcc)
set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
include(../sdk/cmake/Plugins.cmake)
_probehost_fatbin(${fatbin} ${nvcc} ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu -std=c++17 ${targets}
                  --Werror=all-warnings -I${CMAKE_CURRENT_SOURCE_DIR}/include)

add_library(probehost_kernels STATIC image.cpp ${fatbin})
target_include_directories(probehost_kernels PUBLIC include)
target_compile_definitions(probehost_kernels PRIVATE PROBEHOST_FATBIN="${fatbin}")
set_source_files_properties(image.cpp PROPERTIES OBJECT_DEPENDS ${fatbin})
# ccache does not see through .incbin.
set_target_properties(probehost_kernels PROPERTIES CXX_COMPILER_LAUNCHER "")

# Plugins link the built kernels, so that gpu/ needs CUDA's headers but not its compiler.
add_library(probehost::kernels ALIAS probehost_kernels)
set_target_properties(probehost_kernels PROPERTIES OUTPUT_NAME kernels ARCHIVE_OUTPUT_DIRECTORY
                                                   ${PROJECT_BINARY_DIR}/lib/probehost)
install(TARGETS probehost_kernels ARCHIVE DESTINATION lib/probehost)
probehost_ship(include include)

# The host's side of gpu-compute's kernels, which the plugin and the simulator share.
add_library(probehost_compute_rounds STATIC compute/rounds.cpp)
target_include_directories(probehost_compute_rounds PUBLIC .)
target_compile_options(probehost_compute_rounds PRIVATE $<$<CONFIG:Release>:-O3>)

# add_compute_kernels(TARGET FILE.cu NVCC_FLAG...) embeds them: once for those targets, and once
# with Hopper's wgmma.
function(add_compute_kernels target file)
  set(common -std=c++17 --threads=2 -Xfatbin=-compress-all)
  if(PROBEHOST_WERROR)
    list(APPEND common --Werror=all-warnings -Xptxas=--warning-as-error)
  endif()
  probehost_add_kernels(${target} probehost_compute_image ${file} ${common} ${ARGN})
  # Sums that leave the registers make wgmma 25 times slower.
  set(no_spills -Xptxas=--warn-on-local-memory-usage,--warn-on-spills)
  probehost_add_kernels(${target} probehost_compute_hopper_image ${file} ${common} ${no_spills}
                        -gencode=arch=compute_90a,code=sm_90a)
  set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "")
endfunction()
