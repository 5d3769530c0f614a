// Why Slurm, Kubernetes, PBS, LSF or a cloud ended a job, or did not start it.
#include "tables.hpp"

namespace probehost::errors {
namespace {

std::vector<Entry> endings() {
  return {
      // A kernel's log may hold an old one before the fault that matters, so it is no "real" error.
      {.code = "host-memory",
       .scope = Scope::environment,
       .title = "The host's RAM, or the job's share of it, ran out, and a process was killed. This "
                "is not the GPU's memory.",
       .fix = "Give the job more host memory (--mem in Slurm, the memory limit of a pod or "
              "container). Or use fewer data-loader workers, and do not load a whole model or data "
              "set in every rank.",
       .signatures = {R"(sending SIG(?:TERM|KILL) to process \d+ .{0,120}badness \d)",
                      "Out of memory and no killable processes",
                      "(?i)out of memory: Kill(?:ed)? process", "oom-kill event", "oom_kill event",
                      "invoked oom-killer", "oom-kill:constraint=", R"(OOMKilled(?!"?: ?false))",
                      R"(tasks? [\d,-]+: Out Of Memory)", R"(\bOUT_OF_ME(?:\+|MORY +0:125))",
                      "Exceeded (?:job|step) memory limit(?! at some point)",
                      R"(exceeded memory limit \(\d+ > \d+\))", "TERM_MEMLIMIT",
                      "job killed: v?mem ", "The node was low on resource: memory",
                      "killed by systemd-oomd", "due to memory (?:pressure|used) .{0,80}being"},
       .log_role = LogRole::wrapper},
      // The job may have failed or hung long before.
      {.code = "time-limit",
       .scope = Scope::application,
       .title = "The job ran out of its time, and the scheduler ended it.",
       .fix = "Ask the scheduler for more (--time in Slurm), or save checkpoints and resume. If "
              "the job had stopped making progress, run probehost to rule out a link that hangs.",
       .signatures = {"DUE TO TIME LIMIT", "job killed: walltime", "TERM_RUNLIMIT", "TERM_CPULIMIT",
                      "CPU time limit exceeded",
                      "(?:Job|Pod) was active .{0,20}longer than (?:the )?specified deadline",
                      R"(Job \S+ has exceeded its time limit)"},
       .log_role = LogRole::wrapper},
      {.code = "preempted",
       .scope = Scope::environment,
       .title = "The scheduler or the cloud took the job's nodes back for other work.",
       .fix = "Nothing is broken. Save checkpoints and let the job requeue, or use a queue, "
              "priority or kind of instance that is not preempted. A job that requeues itself "
              "before its time limit logs the same.",
       // A requeued job goes on in the same log.
       .keywords = {"peer"},
       .signatures = {"DUE TO PREEMPTION", "DUE TO JOB REQUEUE", "TERM_PREEMPT",
                      "PreemptionByScheduler", R"(Preempted by (?:a )?(?:pod|\S+ on node))",
                      "Preempted (?:in order )?to (?:admit|accommodate)",
                      R"(SpotInterrupt(?:ion|ed)\b)",
                      "(?i)spot (?:instance )?interruption (?:notice|warning) (?:for|received)",
                      "instance-terminated-no-capacity", R"(compute\.instances\.preempted)",
                      "terminated in response to imminent node shutdown"}},
      {.code = "cancelled",
       .scope = Scope::environment,
       .title = "A user or an administrator cancelled the job.",
       .fix = "This shows who did:\n  sacct -j JOB -o State%30\nIf it was cancelled because it "
              "hung, read its last lines before this one.",
       .signatures = {R"(\*\*\* JOB \S+ ON \S+ CANCELLED AT \S+ (?:\*\*\*|DUE to SIGNAL))",
                      R"(CANCELLED by \d+)", "TERM_OWNER", "TERM_ADMIN"},
       .log_role = LogRole::wrapper},
      {.code = "node-failure",
       .scope = Scope::node,
       .title = "One of the job's nodes crashed, or lost touch with the scheduler.",
       .cause = "In Slurm's line on the cancelled job, the host is the one that reports, not the "
                "one that failed.",
       .fix = "Find the failed node with sinfo -R or kubectl get nodes, and run the job again "
              "without it. Keep it drained until its console, BMC and previous boot's log have "
              "been read:\n  journalctl -k -b -1",
       .keywords = {"peer"},
       .signatures = {"DUE TO NODE FAILURE", "Node failure on ",
                      R"((?<![,=])\bNODE_FAIL\b(?![,=]))", "Reason: +NodeLost",
                      "which was running pod .{0,100}is unresponsive",
                      "Kubelet stopped posting node status"}},
      {.code = "unkillable",
       .scope = Scope::node,
       .title = "A process of the job cannot be killed, since it is stuck in the GPU's driver or "
                "on a file system.",
       .fix =
           "On the node that the line names, find the process in state D and read dmesg. Drain and "
           "reboot it if the process stays; if it only ends slowly, raise UnkillableStepTimeout.",
       .signatures = {"DUE TO JOB NOT ENDING WITH SIGNALS", "Kill task failed"},
       .log_role = LogRole::wrapper},
      {.code = "evicted-storage",
       .scope = Scope::environment,
       .title = "Kubernetes evicted the pod, since it or its node ran out of local disk space.",
       .fix = "Put checkpoints, caches and downloads on a volume, or raise the pod's "
              "ephemeral-storage and its emptyDir's sizeLimit.",
       .signatures = {"The node was low on resource: (?:ephemeral-storage|inodes)",
                      "ephemeral local storage usage exceeds",
                      "exceeded its local ephemeral storage limit",
                      "Usage of EmptyDir volume .{0,80}exceeds the limit",
                      R"(The node had condition: \[DiskPressure)"}},
      {.code = "evicted",
       .scope = Scope::environment,
       .title = "Kubernetes evicted the pod, since its node was drained, scaled down or short of a "
                "resource.",
       .fix = "kubectl describe pod and kubectl get events give the reason. Set the pod's requests "
              "equal to its limits, keep the autoscaler from evicting it, and resume from a "
              "checkpoint.",
       .signatures = {"EvictionByEvictionAPI", "TaintManagerEviction", "DeletionByTaintManager",
                      "deleting pod for node scale down",
                      "The node had condition: ", "The node was low on resource: "},
       .log_role = LogRole::wrapper}};
}

std::vector<Entry> refusals() {
  return {
      {.code = "slurm-account",
       .scope = Scope::environment,
       .title = "Slurm does not know the job's account, partition or QOS, or does not let this "
                "user combine them.",
       .fix = "List yours with: sacctmgr show assoc user=$USER format=account,partition,qos. Then "
              "name ones that belong together with --account, --partition and --qos.",
       .signatures =
           {"(?:(?:submission failed|allocate resources): )?Invalid (?:account or "
            "account/partition combination|qos specification|partition name specified)",
            "(?:(?:submission failed|allocate resources): )?User's group not permitted to use this "
            "partition",
            R"((?:sbatch|salloc|srun): error: .{0,200}(?i:(?:without specifying|must specify|no valid|invalid) (?:\w+ ){0,2}account))"}},
      {.code = "slurm-gpu-option",
       .scope = Scope::environment,
       .title = "This cluster wants GPUs to be asked for in another way than the job does.",
       .fix = "Use the form that the site documents: --gres=gpu:N works on most, --gpus and "
              "--gpus-per-node only with select/cons_tres. A GPU partition may refuse a job that "
              "asks for none.",
       .signatures =
           {"(?:(?:submission failed|allocate resources): )?Requested GRES option unsupported",
            "(?:sbatch|salloc|srun): error: .{0,200}(?i:not requesting (?:any )?GPUs|must "
            "(?:request|specify) (?:at least )?(?:an? |one |1 )?GPU|(?:no|cannot find) GPU "
            "specification)"}},
      {.code = "slurm-request",
       .scope = Scope::environment,
       .title = "Slurm cannot give the job or its step the GPUs, CPUs or memory that it asks for.",
       .fix =
           "Compare the request with sinfo -o '%P %G %c %m' and with the account's limits. Name a "
           "partition that has those GPUs, and ask for no more in srun than the job was given. If "
           "it is about CPUs, try --cpu-bind=none. Look too for an option whose value is empty.",
       .signatures =
           {R"(error: (?:QOS|Assoc)(?:Max|Min|Grp)\w+)",
            R"(Task launch for \S+ failed on node \S+: Unable to layout tasks)",
            "Application launch failed: Unable to layout tasks", "failed to distribute tasks",
            R"(Invalid generic resource \(gres\) specification)",
            R"(Invalid Trackable RESource \(TRES\) specification)",
            "Requested node configuration is not available",
            "More processors requested than permitted", "Memory specification can not be satisfied",
            "Job violates accounting/QOS policy", "Unable to create step for job",
            "Unable to allocate resources: ", "Batch job submission failed: ",
            "Unable to satisfy cpu bind request", "CPU binding outside of job step allocation"}},
      {.code = "slurm-inherited",
       .scope = Scope::environment,
       .title = "srun was given settings that contradict each other, mostly SLURM_ variables "
                "inherited from the job in which this one was submitted.",
       .fix = "Submit from a login node, or unset the SLURM_ variables before sbatch.",
       .signatures = {R"((?:SLURM_\w+) are mutually exclusive)",
                      "cpus.per.task set by two different environment variables"}},
      {.code = "slurm-gpu-count",
       .scope = Scope::node,
       .title = "Slurm finds fewer GPUs on the node than its configuration lists.",
       .fix = "Compare nvidia-smi -L with gres.conf and slurm.conf. If a GPU is missing, keep the "
              "node drained and read dmesg. Otherwise restart slurmd once the driver is up, and "
              "resume the node.",
       .keywords = {"100"},
       .signatures = {R"(gres/gpu count (?:reported lower than configured|too low))",
                      R"(can't stat gres\.conf file /dev/nvidia)"}},
      {.code = "slurm-launch",
       .scope = Scope::environment,
       .title = "Slurm could not start the job's tasks on a node, since its daemons do not answer "
                "or its prolog failed.",
       .fix = "Run the job again, without that node if it repeats. Its administrator should read "
              "slurmd's log there, and check munge, the clock and the nodes' addresses.",
       .signatures = {R"(task \d+ launch failed: )", "task_prolog can not be executed",
                      "Munge (?:de|en)code failed", "Zero Bytes were transmitted or received",
                      R"(Task launch for \S+ failed on node)",
                      "Application launch failed: ", "Unable to contact slurm controller",
                      "Job credential expired", "Invalid job credential", "Prolog failure on node",
                      "Socket timed out on send/recv operation"},
       .log_role = LogRole::wrapper},
      // A script goes on after these, so a later error of the job itself may say more.
      {.code = "variable-unset",
       .scope = Scope::environment,
       .title = "A shell script stopped at an environment variable that is not set.",
       .fix = "Set the variable that the line names. If it is HOME, PATH or USER, Slurm's --export "
              "has dropped the rest of the environment: write --export=ALL,NAME=VALUE. If the "
              "script is conda's or a module's, put set +u before it.",
       .signatures = {R"(line \d+: \w+: unbound variable)"}},
      {.code = "cgroup-refused",
       .scope = Scope::environment,
       .title = "The job's control group could not be set up. No disk is full: the group has no "
                "CPUs or memory nodes, or the kernel has run out of groups.",
       .fix = "Run the job on another node. This one's administrator should compare its CPUs in "
              "slurm.conf with slurmd -C, and look in /proc/cgroups for groups that ended jobs "
              "have left.",
       .signatures = {"/sys/fs/cgroup/.{0,250}(?:No|no) space left on device"}},
      {.code = "job-shell",
       .scope = Scope::environment,
       .title = "The job's shell lacks the set-up of a login: a command, a module or the conda "
                "environment is not there.",
       .fix = "Start the script with #!/bin/bash -l, source conda's etc/profile.d/conda.sh before "
              "conda activate, and load modules that module spider lists. Check that the command "
              "is installed and on PATH on every node, or in the container.",
       .signatures =
           {"Your shell has not been properly configured to use 'conda", "Run 'conda init' before",
            R"(The following module\(s\) are unknown)", "Unable to locate a modulefile for",
            R"((?:: |^)(?:module|ml|conda|source|python[\d.]*|torchrun|deepspeed|accelerate|srun|mpirun|mpiexec|horovodrun|ray|vllm): (?:command )?not found)"},
       .log_role = LogRole::generic},
      {.code = "script-line-ends",
       .scope = Scope::environment,
       .title = "The job's script has Windows line ends, or its first line names an interpreter "
                "that is not there.",
       .fix = "Convert it with dos2unix, and check the path after #!.",
       .signatures = {"contains DOS line breaks", ": bad interpreter: ",
                      R"(\$'\\r': command not found)", R"(env: .{1,30}\\r.{1,3}: No such file)"}},
      {.code = "slurm-paths",
       .scope = Scope::environment,
       .title =
           "Slurm could not open the job's output file or enter its working directory on the node.",
       .fix = "Create the folder of --output before submitting, since Slurm may not. Submit from a "
              "file system that the compute nodes mount, or pass --chdir.",
       .signatures = {"Could not open std(?:out|err) file ", "error: couldn't chdir to ",
                      "error: IO setup failed"},
       .log_role = LogRole::wrapper},
      {.code = "slurm",
       .scope = Scope::environment,
       .title = "Slurm refused a request, or its own configuration.",
       .fix = "Check the options that the line names against the site's partitions and limits. If "
              "it names slurm.conf, gres.conf or a plugin, send it to the cluster's administrator.",
       .signatures = {"srun: error: Unable to confirm allocation",
                      "srun: fatal: ", "sbatch: error: ", "salloc: error: ",
                      R"(slurm(?:ctl)?d(?:\[\d+\])?: fatal: )", R"(fatal: .{0,40}gres\.conf)"},
       .log_role = LogRole::generic},
      {.code = "pod-gpus-unavailable",
       .scope = Scope::environment,
       .title = "The kubelet could not give the pod its GPUs, since the device plugin was "
                "restarting or has marked one as unhealthy.",
       .fix =
           "Delete the pod, so that it is scheduled again. If it repeats, read the device plugin's "
           "log and dmesg on that node for an Xid, and restart the plugin and the kubelet.",
       .keywords = {"kernel-log"},
       .signatures = {"Allocate failed due to ", "UnexpectedAdmissionError"},
       .log_role = LogRole::wrapper}};
}

}  // namespace

std::vector<Entry> scheduler_entries() {
  std::vector<Entry> entries = endings();
  extend(entries, refusals());
  return entries;
}

}  // namespace probehost::errors
