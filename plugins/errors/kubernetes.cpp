// NVIDIA's device plugin and the other parts of the GPU operator.
#include "tables.hpp"

namespace probehost::errors {
namespace {

std::vector<Entry> device_plugin_entries() {
  return {
      {.code = "device-plugin-unhealthy",
       .scope = Scope::node,
       .title = "The node's device plugin has no healthy GPU for the pod.",
       .cause = "It marks a GPU unhealthy after an Xid. For a short while after a restart it has "
                "registered none.",
       .fix = "Read the plugin's log, and dmesg on that node. Reset a faulty GPU or reboot, "
              "restart the plugin's pod, and create the job's pod again.",
       .keywords = {"kernel-log"},
       .signatures = {"cannot allocate unhealthy devices nvidia",
                      "requested number of devices unavailable for nvidia",
                      "XidCriticalError: .{0,120}unhealthy",
                      "device marked unhealthy: ", "Marking all devices as unhealthy"}},
      {.code = "device-plugin-runtime",
       .scope = Scope::environment,
       .title = "The device plugin runs without NVIDIA's container runtime, so it finds no GPU to "
                "offer.",
       .fix = "On the node, run this and restart containerd:\n  sudo nvidia-ctk runtime configure "
              "--runtime=containerd --set-as-default\nOr give the plugin runtimeClassName: nvidia.",
       .signatures = {"Incompatible (?:platform|strategy) detected",
                      "If this is a GPU node, did you (?:configure|set)",
                      "invalid device discovery strategy",
                      R"(No devices found\. Waiting indefinitely)"}},
      {.code = "pod-before-plugin",
       .scope = Scope::environment,
       .title = "The kubelet rejected the pod for lack of GPUs, mostly since the node restarted "
                "and its device plugin had not registered yet.",
       .fix = "Delete the pod, so that its controller makes a new one. If it repeats, read the "
              "device plugin's log, and schedule pods without nodeName.",
       .signatures = {R"(OutOfnvidia\.com/)", R"(enough resource: nvidia\.com/)"},
       .log_role = LogRole::wrapper},
      {.code = "no-gpu-to-schedule",
       .scope = Scope::environment,
       .title = "No node offers the pod enough free GPUs: they are taken, or the device plugin "
                "advertises none.",
       .fix = "See nvidia.com/gpu in kubectl describe node. If it is 0 or absent, read the device "
              "plugin's log; otherwise ask for fewer GPUs, tolerate the GPU nodes' taint, or wait.",
       .signatures = {R"(Insufficient nvidia\.com/)",
                      R"(^(?!.*Insufficient).*\Kuntolerated taint.{0,4}nvidia\.com/gpu)"},
       .log_role = LogRole::wrapper}};
}

std::vector<Entry> operator_entries() {
  return {
      {.code = "device-plugin-kubelet",
       .scope = Scope::environment,
       .title = "The device plugin cannot register with the kubelet: it uses another socket "
                "folder, or a version of the API that the kubelet does not have.",
       .fix = "Install a current device plugin. Mount the kubelet's own device-plugins folder, "
              "which MicroK8s and some others keep outside /var/lib/kubelet.",
       .signatures = {"Could not register device plugin", "Could not contact Kubelet"},
       .log_role = LogRole::wrapper},
      {.code = "device-plugin-sharing",
       .scope = Scope::environment,
       .title = "The pod's request does not suit the way in which this node shares its GPUs.",
       .fix = "Ask for one time-sliced GPU, or set failRequestsGreaterThanOne to false. MPS needs "
              "its control daemon, and does not work with MIG.",
       .signatures = {"maximum request size for shared resources is 1",
                      "error waiting for MPS daemon",
                      "sharing using MPS is not supported for MIG"}},
      {.code = "mig-layout",
       .scope = Scope::environment,
       .title = "The node's MIG instances do not match the device plugin's strategy, or the wanted "
                "layout could not be applied.",
       .fix =
           "Choose a layout that this GPU offers and has room for, and mig.strategy=mixed unless "
           "all instances are alike. This lists the layouts:\n  nvidia-smi mig -lgip\nStop every "
           "process that uses the GPUs, apply it again, and reboot if the mode stays pending.",
       .signatures = {"invalid MIG configuration", "was not configured correctly: ",
                      "has no MIG devices configured", "more than one MIG device type present",
                      "same migEnabled value", "Error applying MIG (?:config|mode)",
                      "[Ee]rror setting MIGConfig", "[Uu]nsupported MIG [Dd]evice specified",
                      R"(mig\.config\.state\W{1,4}(?:node label to \W)?failed)",
                      "Unable to (?:enable|disable) MIG Mode", "Unable to create a GPU instance",
                      "error creating (?:GPU|compute) instance"}},
      {.code = "operator-waits",
       .scope = Scope::environment,
       .title = "A part of the GPU operator waits for the node's driver or container toolkit, "
                "which has not come up.",
       .fix = "Read the logs of the driver's and the toolkit's pods on that node. If the host has "
              "its own driver, set driver.enabled=false.",
       .signatures = {R"(error validating (?:[\w-]+ )*(?:installation|workload): )",
                      "waiting for nvidia container stack to be setup",
                      "error validating driver: "},
       .log_role = LogRole::wrapper},
      {.code = "operator-containerd",
       .scope = Scope::environment,
       .title = "The GPU operator's toolkit cannot reach the container engine, whose socket and "
                "config file lie elsewhere on k3s, RKE2 and MicroK8s.",
       .fix = "Set CONTAINERD_SOCKET and CONTAINERD_CONFIG in toolkit.env to this distribution's "
              "paths, and check operator.defaultRuntime.",
       .signatures = {"unable to dial: dial unix /runtime/sock-dir/",
                      "unable to (?:signal|restart) (?:containerd|crio|docker)"}},
      {.code = "gpu-claim",
       .scope = Scope::environment,
       .title = "The DRA driver on this node could not prepare the pod's GPUs or its compute "
                "domain, or is not running there.",
       .fix = "Read the log of the DRA driver's kubelet plugin on that node, and check its "
              "tolerations and nvidiaDriverRoot. Restart it, and create the pod again. A compute "
              "domain waits until all its nodes have joined.",
       .signatures = {"Failed to prepare dynamic resources", "FailedPrepareDynamicResources",
                      "NodePrepareResources failed", "error preparing devices for claim",
                      "cannot allocate all claims"},
       .log_role = LogRole::wrapper},
      {.code = "operator-symlinks",
       .scope = Scope::environment,
       .title =
           "The GPU operator's validator could not create the links to the GPUs under /dev/char.",
       .fix = "Set DISABLE_DEV_CHAR_SYMLINK_CREATION=true in validator.driver.env, or upgrade the "
              "operator. Check that the driver's modules are loaded.",
       .signatures = {"error creating symlink creator",
                      "Failed to create symlinks under /dev/char"}},
      {.code = "dcgm-exporter",
       .scope = Scope::environment,
       .title = "DCGM or its exporter cannot start, or this GPU does not offer a metric that it "
                "was told to watch.",
       .fix =
           "Remove the DCGM_FI_PROF fields on a GPU without profiling. Otherwise give the "
           "container SYS_ADMIN and NVIDIA's runtime, and use a DCGM that is as new as the driver.",
       .signatures = {"(?i)fatal.{0,60}Error watching fields", "CacheManager Init Failed",
                      "Error starting nv-hostengine",
                      "Host engine connection invalid/disconnected"},
       .log_role = LogRole::wrapper}};
}

}  // namespace

std::vector<Entry> kubernetes_entries() {
  std::vector<Entry> entries = device_plugin_entries();
  extend(entries, operator_entries());
  return entries;
}

}  // namespace probehost::errors
