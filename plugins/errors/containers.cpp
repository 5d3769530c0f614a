// Containers that do not start, or that get no GPU. Every fix is for the host or the image.
#include "tables.hpp"

namespace probehost::errors {
namespace {

std::vector<Entry> toolkit_entries() {
  return {
      {.code = "container-needs-driver",
       .scope = Scope::environment,
       .title = "The image needs a newer driver than the host has.",
       .fix = "Update the host's driver, or take an image for the CUDA version that nvidia-smi "
              "shows on the host.",
       .signatures = {"(?:requirement error: )?unsatisfied condition: (?:cuda|driver|brand)",
                      "This container was built for NVIDIA Driver Release"}},
      {.code = "container-toolkit-missing",
       .scope = Scope::environment,
       .title = "The NVIDIA Container Toolkit is not installed on the host, or the container "
                "engine is not set up for it.",
       .fix = "On the host, install nvidia-container-toolkit and run this, with "
              "--runtime=containerd for Kubernetes:\n  sudo nvidia-ctk runtime configure\nThen "
              "restart the engine. Docker must be 19.03 or later, and not the snap.",
       .signatures =
           {"could not select device driver",
            "(?i)unknown (?:or invalid )?runtime (?:name:|specified) nvidia",
            R"(no runtime for \W{0,3}nvidia\W{0,3} is configured)",
            R"(RuntimeClass \W{0,3}nvidia\W{0,3} not found)",
            R"(nvidia-container-[\w-]+\W{0,4}: (?:executable file not found|no such file))",
            "Command not found: nvidia-container-cli", "failed to discover GPU vendor from CDI",
            R"(default OCI runtime \W{0,3}nvidia\W{0,3} not found)",
            "failed to find runtime handler nvidia", "no known GPU vendor found",
            "unknown flag: --gpus"}},
      {.code = "container-no-driver",
       .scope = Scope::environment,
       .title = "The container engine cannot find the driver's libraries on the host.",
       .cause = "The driver is not installed, or the engine runs apart from it, as Docker Desktop "
                "for Linux and Docker's snap do.",
       .fix = "Check that nvidia-smi works on the host, and install the driver if not. Use the "
              "distribution's Docker Engine, as root or after:\n  docker context use default",
       .keywords = {"nvml-12"},
       .signatures = {R"(initialization error: (?:load library failed: \S+ )?)"
                      R"(cannot open shared object file)"}},
      {.code = "container-driver-fails",
       .scope = Scope::environment,
       .title = "The container toolkit gets no answer from the host's driver, which is broken, "
                "slow, or not where the toolkit looks.",
       .fix = "Run nvidia-smi on the host, and reinstall the driver or reboot if it fails. If it "
              "is only slow, start nvidia-persistenced. If it works, update the toolkit or Docker "
              "Desktop, and check root in the toolkit's config.toml. A Jetson needs an L4T image "
              "and --runtime nvidia.",
       .keywords = {"nvml-9", "nvml-10"},
       .signatures = {"initialization error: driver (?:rpc )?error: (?:failed to process "
                      "request|timed out)"}},
      {.code = "container-driver-files",
       .scope = Scope::environment,
       .title = "The image holds files of an NVIDIA driver, which clash with those that the host "
                "mounts.",
       .fix = "Build the image without the driver's packages, and not under NVIDIA's runtime. Or "
              "delete nvidia-smi, libnvidia-* and libcuda.so* from it.",
       .signatures = {"mount error: file creation failed: .{0,300}file exists"}},
      {.code = "container-unknown-gpu",
       .scope = Scope::environment,
       .title = "The container asks for a GPU or MIG instance that the host does not have.",
       .fix = "Compare --gpus or NVIDIA_VISIBLE_DEVICES with nvidia-smi -L on the host. After a "
              "change of GPUs or MIG instances, restart the device plugin.",
       .signatures = {"nvidia-container-cli: device error: .{0,120}unknown device"}},
      {.code = "container-cgroups",
       .scope = Scope::environment,
       .title = "The container toolkit may not set the container's device control group, as in a "
                "rootless engine.",
       .fix = "Update the toolkit, and use CDI (--device nvidia.com/gpu=all). For a rootless "
              "engine, set no-cgroups = true in /etc/nvidia-container-runtime/config.toml.",
       .signatures = {"mount error: failed to add device rules.{0,300}",
                      "container error: cgroup subsystem devices not found",
                      "mount error: open failed: /sys/fs/cgroup.{0,200}",
                      "mount error: write error: /sys/fs/cgroup.{0,200}",
                      R"(bpf_prog_query\(BPF_CGROUP_DEVICE\) failed)"}},
      {.code = "cdi-specification",
       .scope = Scope::node,
       .title = "The host's CDI specification of its GPUs is missing, or stale after a change of "
                "driver.",
       .fix =
           "On the host, run:\n  sudo nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml\nCheck "
           "that the toolkit's hook is installed, and the names:\n  nvidia-ctk cdi list",
       .signatures = {"unresolvable CDI devices", "failed to inject CDI devices",
                      "CDI device injection failed", "failed to stat CDI host device",
                      R"(cannot stat \W{0,2}/\S*/lib(?:nvidia|cuda|EGL_nvidia)\S*: No such file)",
                      R"(error executing hook \W{0,2}\S*(?:nvidia-cdi-hook|nvidia-ctk))",
                      R"(fork/exec \S*(?:nvidia-cdi-hook|nvidia-ctk): no such file)",
                      "failed to (?:parse|load|refresh) CDI [Ss]pec"}},
      {.code = "container-stale-driver",
       .scope = Scope::environment,
       .title =
           "The container or its engine still refers to a driver that has since been replaced.",
       .fix = "Restart the container engine or reboot the host, and create the container anew.",
       .signatures =
           {"no such volume: nvidia_driver_",
            "mount operation failed: .{0,300}/proc/driver/nvidia/params",
            R"(failed to fulfil mount request: open \S*nvidia\S*: no such file)",
            R"((?:detection|mount) error: \w+ failed: \S*libnvidia\S*: no such file)",
            R"(error mounting \S*(?:libnvidia|libcuda|nvidia-persistenced).{0,400}no such file)"}},
      {.code = "container-no-cdi",
       .scope = Scope::environment,
       .title = "The container engine took a CDI name for a file, since it is too old for CDI or "
                "has it switched off.",
       .fix = "Use Podman 4.1 or later, or Docker 25 or later with its cdi feature on. With an "
              "older Docker, use --gpus all.",
       .signatures = {R"((?:stat |custom device \W{0,2})nvidia\.com/gpu=\S+ no such file)",
                      R"(nvidia\.com/gpu=\S+ is not an absolute path)"}},
      {.code = "container-hook-mode",
       .scope = Scope::environment,
       .title =
           "The toolkit is in CSV or CDI mode, as on a Jetson, where --gpus alone does not work.",
       .fix = "Start the container with --runtime=nvidia, or with --device nvidia.com/gpu=all. "
              "Otherwise set mode to auto or legacy in the toolkit's config.toml.",
       .signatures = {"invoking the NVIDIA Container Runtime Hook directly"}},
      {.code = "container-device-node",
       .scope = Scope::environment,
       .title = "A device node of the driver does not exist on the host, since its module is not "
                "loaded or nothing has made it yet.",
       .fix = "On the host, run nvidia-smi, and then:\n  sudo nvidia-modprobe -u -c=0\nStart the "
              "container again. Enable nvidia-persistenced, so that the nodes exist after a boot. "
              "For nvidia-modeset, add -m, or leave graphics and display out of "
              "NVIDIA_DRIVER_CAPABILITIES.",
       .signatures =
           {R"(error gathering device information while adding custom device \W{0,3}/dev/nvidia)",
            R"(mount error: (?:stat|lstat) failed: \S*/dev/nvidia.{0,40}no such file)",
            "Could not load UVM kernel module"}},
      {.code = "wsl-no-gpu",
       .scope = Scope::environment,
       .title = "WSL has no GPU to give to the container.",
       .fix = "Install NVIDIA's driver in Windows, and none in Linux. Then run: wsl --update; wsl "
              "--shutdown",
       .signatures = {"WSL environment detected but no adapters were found"}},
      // It matches little text, so that the driver's own error on the same line outranks it.
      {.code = "container-toolkit",
       .scope = Scope::environment,
       .title = "The NVIDIA Container Toolkit could not put the host's driver into the container.",
       .fix = "On the host, check nvidia-smi and nvidia-container-cli -k -d /dev/tty info. Update "
              "the toolkit, check the paths of ldconfig and the driver's root in its config.toml, "
              "and restart the engine.",
       .signatures = {R"(nvidia-container-cli(?=(?:\.real)?: \w+ error))"}}};
}

std::vector<Entry> engine_entries() {
  return {
      {.code = "image-unavailable",
       .scope = Scope::environment,
       .title = "The container's image could not be fetched or opened: its name is wrong, or the "
                "registry wants a login.",
       .fix = "Check the image's name, tag and architecture, the credentials (imagePullSecrets, or "
              "enroot's .credentials), and the node's way to the registry. For pyxis, a local "
              "file's path starts with / or ./, and a registry's name ends with #.",
       .signatures = {"ErrImagePull", "ImagePullBackOff", "Failed to pull image",
                      "pull access denied", "manifest unknown", "no matching manifest for",
                      "pyxis: failed to import docker image",
                      R"(\[ERROR\] URL \S+ returned error code)",
                      "FATAL: .{0,80}could not open image", "Unable to handle docker://",
                      "toomanyrequests: ", R"(manifest for \S+ not found)",
                      "failed to resolve reference", "Invalid image (?:reference|format): ",
                      "FATAL: .{0,60}[Ww]hile (?:making image from oci|pulling|performing build)",
                      "unauthorized: (?:authentication required|incorrect username)",
                      "a container with name .{0,200} does not exist, and --container-image"},
       .log_role = LogRole::wrapper},
      {.code = "container-folders",
       .scope = Scope::environment,
       .title = "The container runtime cannot create its working folders on this node.",
       .fix = "Point ENROOT_RUNTIME_PATH, ENROOT_DATA_PATH, ENROOT_CACHE_PATH and pyxis's "
              "runtime_path at folders that the user may write, or create them in a prolog. A "
              "batch job often has no /run/user folder, so unset XDG_RUNTIME_DIR.",
       .signatures = {"pyxis: (?:slurmd: )?couldn't mkdir",
                      "pyxis: +mkdir: cannot create directory .{0,300}",
                      R"(mkdir: cannot create directory \S*(?:enroot|/run/user/).{0,200})"}},
      {.code = "image-unpacking",
       .scope = Scope::environment,
       .title = "The image could not be unpacked or mounted: the runtime's folders are on a file "
                "system that cannot hold it, or a helper is missing.",
       .fix = "Put the runtime's temporary and data folders (ENROOT_TEMP_PATH, APPTAINER_TMPDIR) "
              "on a roomy local disk, not NFS or Lustre. Check that squashfuse and enroot's +caps "
              "package are installed.",
       .signatures = {"enroot-(?:aufs2ovlfs|mksquashovlfs): .{0,200}",
                      "pyxis: failed to create container filesystem",
                      "failed to (?:find|attach) loop device",
                      R"(squashfuse\w* (?:exited|not found|failed))",
                      "while mounting image .{0,200}",
                      "failed to register layer: ", "Failed squashing image"},
       .log_role = LogRole::wrapper},
      {.code = "image-mount",
       .scope = Scope::environment,
       .title = "The image's squashfs could not be mounted: the file is damaged, or this kernel "
                "lacks squashfs or the image's compression.",
       .fix = "Copy the image to a local disk, or fetch it again, and check it with unsquashfs -s. "
              "Run modprobe squashfs on the node, or build the image with gzip, or as a sandbox "
              "folder.",
       .signatures = {"(?i)failed to mount squashfs", R"(squashfuse\w* failed to mount)",
                      "kernel reported a bad superblock", "image format not recognized",
                      "SQUASHFS error: "}},
      {.code = "image-architecture",
       .scope = Scope::environment,
       .title = "The image or the program was built for another CPU architecture, or a script "
                "lacks its #! line.",
       .fix = "Compare uname -m with the image's platform, and pull or build the one for this "
              "node, as arm64 for Grace.",
       .signatures = {R"((?:exec |process caused)\S* ?.{0,200}exec format error)",
                      R"(image's architecture \(\w+\) could not run on the host)",
                      "cannot execute binary file: Exec format error"}},
      {.code = "engine-unreachable",
       .scope = Scope::environment,
       .title = "The container engine is not running, or this user may not use its socket.",
       .fix = "Add the user to the group docker, and start it:\n  sudo systemctl start docker\nIf "
              "it does not start, check the syntax of /etc/docker/daemon.json, and read its log:\n "
              " journalctl -u docker",
       .signatures = {"Cannot connect to the Docker daemon",
                      "permission denied while trying to connect to the [Dd]ocker",
                      "unable to configure the Docker daemon"}},
      {.code = "user-namespaces",
       .scope = Scope::environment,
       .title = "The host does not let this user create the namespaces that a container needs.",
       .fix = "The operator raises user.max_user_namespaces. On Ubuntu 24.04, allow the runtime in "
              "AppArmor or set kernel.apparmor_restrict_unprivileged_userns=0.",
       .signatures = {"(?i)failed to create user namespace.{0,60}",
                      "Could not write info to setgroups.{0,30}", "could not use fakeroot",
                      "(?i)user namespaces? (?:are|is) (?:not enabled|disabled)",
                      "user namespace requires to set /proc/sys", "cannot find UID/GID for user"}},
      {.code = "container-command",
       .scope = Scope::environment,
       .title = "The container's command is not in the image, or cannot be run there.",
       .fix = "Check the command and PATH against the image, and put the runtime's options before "
              "the image's name. If it is nvidia-smi, start the container with GPUs; if it is a "
              "shell, import the image again.",
       .signatures = {R"(executable file not found in \$PATH)",
                      "enroot-switchroot: failed to execute",
                      R"(actions/exec: .{0,40}exec: \S+ not found)",
                      R"(exec: \W{0,3}\S+ stat \S+: no such file or directory: unknown)",
                      R"(crun: executable file \S+ not found)", R"(exec: --\w*: invalid option)"}},
      {.code = "container-mount",
       .scope = Scope::environment,
       .title = "A path that should be mounted into the container does not exist on this node, or "
                "may not be read.",
       .fix = "Check each source of --container-mounts, --bind or -v on that node, and create it "
              "or drop the mount.",
       .signatures = {"enroot-mount: failed to .{0,300}", "mount source \\S+ doesn't exist",
                      "bind source path does not exist", "error mounting .{0,300} to rootfs",
                      "--container-mounts: (?:source path does not exist|invalid format)",
                      "pyxis: couldn't chdir to", R"(destination \S+ doesn't exist in container)",
                      "invalid mount config for type"}},
      {.code = "container-no-gpu",
       .scope = Scope::environment,
       .title = "The container was started without the host's GPUs and driver.",
       .fix = "Start it with Docker's --gpus=all, Apptainer's --nv, or an nvidia.com/gpu limit, on "
              "a node that has the driver.",
       .keywords = {"35", "100"},
       .signatures = {"The NVIDIA Driver was not detected",
                      "Could not find any nv (?:files|libraries) on this host"}},
      {.code = "container-start",
       .scope = Scope::environment,
       .title = "The container runtime failed before the job's program started, so the host's "
                "set-up or the image is at fault.",
       .fix = "Read the runtime's innermost message, and try a plain image on that node to tell "
              "the two apart. Check the mounts, and the room and rights in the runtime's data "
              "folder. If no image starts, update the runtime, or try runc in place of crun.",
       .signatures =
           {"OCI runtime error", "Error response from daemon: (?!No such container)",
            "OCI runtime create failed", "pyxis: container start failed",
            "pyxis: couldn't start container", "container creation failed",
            "failed to create (?:containerd|shim) task", "CreateContainerError",
            "RunContainerError", "required plugin spank_pyxis",
            "pyxis: (?:failed to start container|container exited too soon|seccomp filter failed)",
            "FailedCreatePodSandBox"},
       .log_role = LogRole::wrapper}};
}

}  // namespace

std::vector<Entry> container_entries() {
  std::vector<Entry> entries = toolkit_entries();
  extend(entries, engine_entries());
  return entries;
}

}  // namespace probehost::errors
