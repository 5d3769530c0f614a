# Tests of the packages, as sites and vendors meet them. Each script says what it checks.
set(packages ${CMAKE_CURRENT_BINARY_DIR}/packages)
add_test(NAME "install: the packages are made"
         COMMAND ${CMAKE_CPACK_COMMAND} --config ${PROJECT_BINARY_DIR}/CPackConfig.cmake -B ${packages})
set_tests_properties("install: the packages are made" PROPERTIES FIXTURES_SETUP packages LABELS slow)

find_program(CHECK_JSONSCHEMA check-jsonschema)
function(add_script name script)
  add_test(NAME "install: ${name}" COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set_tests_properties(
    "install: ${name}" PROPERTIES FIXTURES_REQUIRED packages SKIP_RETURN_CODE 77 TIMEOUT 1200
    PROCESSORS 2 LABELS slow
    ENVIRONMENT "TARBALL=${packages}/${PROBEHOST_PACKAGE_NAME}.tar.gz;BUILD=${PROJECT_BINARY_DIR}")
endfunction()

add_script("the packages are small, whole and need only glibc 2.28" packages.sh)
add_script("a site follows the tutorial from the tarball" site.sh tarball)
add_script("a site follows the tutorial from a git URL" site.sh git)
add_script("plugins build with GCC 11" vendor.sh gcc-11 g++-11)
add_script("plugins build with Clang" vendor.sh clang clang++)
add_script("plugins build with pkg-config, FetchContent and the build tree" other_ways.sh)
add_script("a plugin with its own kernel builds" kernel.sh ${CUDAToolkit_ROOT})
add_script("the man page and the completion know every flag" manual.sh)
add_script("the schema for profiles agrees with the host" schema.sh ${CHECK_JSONSCHEMA})
add_script("each format is taken by its real reader" readers.sh ${CHECK_JSONSCHEMA})
add_script("Slurm drains the faulty node and no other" slurm.sh)
add_script("the Slurm scripts stay on after a mistake, and against a user" hooks.sh)
add_script("a Kubernetes API server takes each manifest" kubernetes.sh)
add_script("mpirun runs the all-reduce across tasks" mpirun.sh)
add_script("RDMA and the host are judged on a real kernel with Soft-RoCE" soft_roce.sh)
add_script("a real torchrun job is triaged" torchrun.sh)
add_script("the files for systemd and Kubernetes are valid" deploy.sh ${CHECK_JSONSCHEMA})
add_script("the manual's commands print what it shows" docs.sh)
add_script("pip installs the wheel" wheel.sh wheel)
add_script("pip builds the same from a git URL" wheel.sh git)
add_script("the packages for Arm run under QEMU" arm.sh)
