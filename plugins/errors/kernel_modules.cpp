// The driver's kernel modules: those that do not build or load, and what they log besides Xids.
#include "tables.hpp"

namespace probehost::errors {
namespace {

std::vector<Entry> loading_entries() {
  return {
      {.code = "kernel-headers",
       .scope = Scope::node,
       .title = "The driver cannot be built, since the running kernel's headers or the compiler "
                "are not installed, or are no longer in the repositories.",
       .fix = "Install gcc, make, and linux-headers or kernel-devel for uname -r, or update the "
              "kernel and reboot. A driver container needs a way to the package repositories, or a "
              "precompiled image.",
       .keywords = {"nvml-9"},
       .signatures =
           {"Unable to find the development tool", "Could not resolve Linux kernel version",
            "Unable to find the kernel source tree",
            R"([Yy]our kernel headers for kernel \S+ cannot be found)",
            "Unable to locate package linux-(?:headers|modules)",
            "(?:No match for argument|Unable to find a match): kernel-(?:devel|headers|core)",
            "kernel (?:source|headers) for this kernel do(?:es)? not seem",
            "FATAL: failed to (?:install elfutils|reach RHEL package)"}},
      {.code = "module-build",
       .scope = Scope::node,
       .title = "The driver's kernel module does not compile, mostly since the kernel is newer "
                "than the driver, or was built with another compiler.",
       .fix =
           "Read make.log under /var/lib/dkms, or /var/log/nvidia-installer.log. Install a newer "
           "driver or boot the earlier kernel, and build with the gcc that /proc/version names.",
       .keywords = {"nvml-9"},
       .signatures =
           {"Bad return status for module build on kernel",
            R"(An error occurred while performing the step: \W{0,3}Building kernel modules)",
            "The nvidia kernel module was not created", "GPL-incompatible module '?nvidia",
            "Failed CC version check", R"(Failed to run \W\S*dkms (?:build|install) -m nvidia)",
            R"(DKMS module 'nvidia\S* failed to build)",
            "Failed to install the kernel module through DKMS",
            R"((?:nvidia[\w-]*/nv[\w-]*|nvidia-uvm/uvm\w*)\.o\] Error \d)"}},
      {.code = "module-in-use",
       .scope = Scope::node,
       .title = "The old driver is still loaded and in use, so the new one cannot take its place.",
       .fix =
           "Drain the node, and stop what holds the GPUs: jobs, nvidia-persistenced, DCGM, Fabric "
           "Manager or a display server. Or reboot. This lists them:\n  sudo lsof /dev/nvidia*",
       .signatures = {"You appear to be running an X server",
                      "Could not unload NVIDIA driver kernel modules",
                      R"(Module nvidia\w* is in use)",
                      R"(NVIDIA kernel module \S+ appears to (?:already be|be already) loaded)",
                      "Unable to cleanup driver modules",
                      "[Ff]ailed to uninstall nvidia driver components"},
       .log_role = LogRole::wrapper},
      {.code = "module-wrong-kernel",
       .scope = Scope::node,
       .title = "The driver's module was built for another kernel, or its parts come from "
                "different versions of the driver.",
       .fix = "Remove every other copy of the driver, reinstall the kernel's headers, and rebuild "
              "it with dkms autoinstall. Then run depmod and update-initramfs -u, and reboot.",
       .keywords = {"nvml-9"},
       .signatures = {"FATAL: (?:Module )?nvidia[_-](?:drm|modeset) not found in directory",
                      R"(could not insert 'nvidia(?!.peermem|.fs)\w*': (?:Exec format|Invalid))",
                      R"(could not insert 'nvidia(?!.peermem|.fs)\w*': Unknown symbol)",
                      R"(\bnvidia(?:_uvm|_modeset)?: disagrees about version)",
                      R"(\bnvidia(?:_uvm|_modeset)?: Unknown symbol)", "nvidia: version magic",
                      "nvidia-modeset: Version mismatch"}},
      {.code = "module-unsigned",
       .scope = Scope::node,
       .title = "Secure Boot refuses the driver's module, since it is not signed with a key that "
                "the kernel trusts.",
       .fix = "Install the distribution's signed NVIDIA modules. Or sign yours and enrol the key "
              "with mokutil --import, or switch Secure Boot off.",
       .keywords = {"nvml-9"},
       .signatures =
           {R"(kernel module failed to load\. Secure boot is enabled)",
            "The signed kernel module failed to load",
            R"(could not insert 'nvidia\w*': (?:Key was rejected|Required key not available))"}},
      {.code = "module-no-gpu",
       .scope = Scope::node,
       .title = "The driver's module finds no GPU that it can take: there is none, nouveau or "
                "vfio-pci holds it, or this driver does not support it.",
       .fix = "See which driver holds the GPU, and why:\n  lspci -nnk -d 10de:\n  sudo dmesg | "
              "grep NVRM\nBlacklist nouveau and rebuild the initramfs, or install the driver for "
              "this GPU; a vGPU needs the guest driver.",
       .keywords = {"nvml-9"},
       .signatures = {R"(could not insert 'nvidia\w*': No such device\b(?! or))",
                      R"(Error inserting nvidia\w* .{0,200}No such device)",
                      "NVRM: No NVIDIA (?:GPU|graphics adapter) found",
                      "Nouveau kernel driver is currently in use",
                      R"(Unable to load the (?:kernel module 'nvidia\.ko'|'nvidia' kernel module))",
                      "NVRM: request_mem_region failed"},
       .log_role = LogRole::wrapper},
      {.code = "module-probe",
       .scope = Scope::node,
       .title = "The driver could not take one of the GPUs.",
       .fix = "Read the NVRM lines before this one. If identical GPUs in the node work, this one "
              "is faulty: power the node off and on, then have it replaced. If none works, install "
              "a driver that supports them.",
       .keywords = {"nvml-28"},
       .signatures = {"The NVIDIA probe routine failed for",
                      R"(nvidia: probe of \S+ failed with error)",
                      "probe with driver nvidia failed with error",
                      "Can't find an IRQ for your NVIDIA card"},
       .log_role = LogRole::wrapper},
      {.code = "peermem-module",
       .scope = Scope::environment,
       .title = "The module for GPUDirect RDMA or Storage does not load, since it was built "
                "against other RDMA drivers than those in use.",
       .fix = "Install MLNX_OFED or DOCA first, then reinstall the GPU's driver so that the module "
              "is rebuilt. With the kernel's own RDMA drivers, use DMA-BUF and leave "
              "nvidia-peermem out (driver.rdma.enabled=false).",
       .signatures = {"could not insert '(?:nvidia[_-]peermem|nv_peer_mem|nvidia[_-]fs)'",
                      "(?:nvidia_peermem|nv_peer_mem|nvidia_fs): disagrees about version",
                      "(?:nvidia_peermem|nv_peer_mem|nvidia_fs): Unknown symbol",
                      "failed to load nvidia-peermem module"}}};
}

std::vector<Entry> running_entries() {
  return {
      {.code = "gpu-needs-reset",
       .scope = Scope::node,
       .title = "A GPU or its firmware (GSP) is stuck after a fault, and takes no work until it is "
                "reset.",
       .fix = "Drain the node. Power it off and on, or reset the GPU:\n  sudo nvidia-smi "
              "--gpu-reset\nIf it returns, update the driver, and send nvidia-bug-report.sh to the "
              "vendor.",
       .keywords = {"kernel-log", "nvml-16", "46"},
       .signatures = {R"(\[NV_ERR_RESET_REQUIRED\])", "NV_ERR_GPU_IN_FULLCHIP_RESET",
                      "in a bad state and may need to be reset",
                      R"(waiting for RPC response from GPU\d+ GSP)", "GSP crashed, skipping RPC",
                      "GSP-CrashCat Report", "GPU is probably locked",
                      "Error while waiting for GPU progress"},
       .log_role = LogRole::wrapper},
      {.code = "driver-crashed",
       .scope = Scope::node,
       .title =
           "The kernel crashed inside NVIDIA's driver, which cannot be trusted until a reboot.",
       .fix = "Drain the node and reboot it. If it returns, install another version of the driver, "
              "and send nvidia-bug-report.sh to NVIDIA.",
       .keywords = {"kernel-log"},
       .signatures = {R"(RIP: .{0,120} \[nvidia(?:_uvm|_modeset|_peermem)?\])",
                      R"(kernel BUG at \S*nvidia)"},
       .log_role = LogRole::wrapper},
      {.code = "driver-memory",
       .scope = Scope::application,
       .title = "The driver could not allocate memory, on the GPU or the host; on a Jetson or DGX "
                "Spark they are the same memory.",
       .fix = "Make the job use less, as with a lower --gpu-memory-utilization. If the host's page "
              "cache holds the rest, drop it before the job starts.",
       .keywords = {"2"},
       .signatures = {R"(NVRM: .{0,80}\[NV_ERR_NO_MEMORY\])", "NVRM: failed to allocate page table",
                      R"(NvMapMemAllocInternalTagged: \d+ error 12)"},
       .log_role = LogRole::wrapper},
      {.code = "vgpu-licence",
       .scope = Scope::environment,
       .title = "The virtual GPU has no licence, so the driver slows it down or refuses CUDA.",
       .fix = "Read the licence's state:\n  nvidia-smi -q | grep -i license\nInstall the client's "
              "token, check the clock and the way to the licence server, and restart nvidia-gridd.",
       .signatures = {"nvidia-gridd.{0,60}Failed to (?:acquire|renew|acquire/renew) license",
                      R"(License Status +: Unlicensed \(Restricted)"},
       .log_role = LogRole::wrapper},
      {.code = "harmless-driver",
       .scope = Scope::application,
       .title = "The driver logs its internal checks that fail, also on a healthy node.",
       .fix = "Nothing needs doing.",
       .signatures =
           {R"(^(?!.*(?:_RESET|NO_MEMORY|IS_LOST|TIMEOUT)).*NVRM.{1,8}nvCheck\w*Failed.*)",
            R"(^.*Unable to open .{1,3}kernel/dkms\.conf.*)"},
       .log_role = LogRole::harmless}};
}

}  // namespace

std::vector<Entry> kernel_module_entries() {
  std::vector<Entry> entries = loading_entries();
  extend(entries, running_entries());
  return entries;
}

}  // namespace probehost::errors
