#include "rules.hpp"

namespace probehost::host_health {

std::vector<Entry> catalogue() {
  return {
      {.code = "oom-kill",
       .scope = Scope::environment,
       .title = "The kernel has recently killed a process for want of host memory.",
       .cause = "A job used more memory than its limit allows, or more than the host has. The "
                "job's log shows only signal 9 or exit code 137, and its other ranks time out.",
       .fix = "Ask for more memory, or use less: fewer data loader workers, a smaller prefetch, "
              "and checkpoints that are not gathered on one rank. The node needs no repair."},
      {.code = "memory-errors",
       .scope = Scope::node,
       .title = "The host's memory has had errors that could not be corrected.",
       .cause = "A memory module is failing. The kernel kills the process that reads a bad page, "
                "with SIGBUS.",
       .fix = "Drain the node, and replace the module. This names it:\n  ras-mc-ctl --error-count"},
      {.code = "memory-wearing",
       .scope = Scope::node,
       .title = "The host's memory has more than 1,000 corrected errors a day.",
       .cause = "A memory module is wearing out. No data has been lost yet, but errors that cannot "
                "be corrected often follow.",
       .fix = "Replace the module at the next chance. This names it:\n  ras-mc-ctl --error-count"},
      {.code = "cpu-throttled",
       .scope = Scope::environment,
       .title = "A CPU quota holds this job or container back.",
       .cause = "When the job has used up its CPU quota, the kernel pauses all of its threads "
                "until the next scheduling period. The GPUs then wait, and so do the other ranks.",
       .fix = "Raise or remove the CPU limit, or set OMP_NUM_THREADS and the number of data loader "
              "workers to fit it."},
      {.code = "clock-unsynchronised",
       .scope = Scope::node,
       .title = "The node's clock is not synchronised.",
       .cause = "No time service runs, or it reaches no server. As the clock drifts, logs of "
                "different nodes cannot be compared, and Slurm's credentials are refused.",
       .fix = "Start the time service, and check it with:\n  chronyc tracking"},
      {.code = "disk-full",
       .scope = Scope::node,
       .title = "A file system that jobs write to is full.",
       .cause = "Checkpoints, caches, logs or core dumps have used up its space or its inodes. The "
                "node is blamed (scope node) only if the file system is on one of its own disks. "
                "It is not blamed for a file server, a tmpfs or a container's volume.",
       .fix = "Free some space. These show what takes it, and the deleted files that are still "
              "open:\n  sudo du -xh --max-depth=2 PATH\n  sudo lsof +L1"},
      {.code = "read-only",
       .scope = Scope::environment,
       .title = "A file system that jobs write to is read-only.",
       .cause = "The file system was mounted read-only. If this finding's scope is node, the "
                "kernel instead made it read-only after a disk error.",
       .fix = "If it is meant to be read-only, move it to params.read_paths. Otherwise mount it "
              "for writing. If dmesg shows errors of the disk, drain the node, and check the disk "
              "and its file system."},
      {.code = "mount-hung",
       .scope = Scope::environment,
       .title = "A mount does not answer.",
       .cause =
           "The file server is down or unreachable, or the client on this node is stuck. Every "
           "process that accesses the mount blocks, and often even SIGKILL cannot end it.",
       .fix = "Check the same path from another node. If it answers there, remount it here, or "
              "drain and reboot this node. If not, tell the storage's operator."},
      {.code = "path-unusable",
       .scope = Scope::environment,
       .title = "A path that jobs need cannot be used.",
       .cause = "The path is not mounted, or this user may not access it. Or the file server no "
                "longer recognises the mount, which shows as a stale file handle.",
       .fix = "Check the path in the profile, and mount it again. After an input/output error on a "
              "local disk, drain the node and check the disk."},
      {.code = "shm-full",
       .scope = Scope::environment,
       .title = "/dev/shm is full.",
       .cause = "A job fills it, or jobs that were killed have left their files. Data loaders then "
                "die with SIGBUS, and NCCL cannot start.",
       .fix = "List it:\n  ls -l /dev/shm\nRemove the files of jobs that have ended. In a "
              "container, give it more room with --shm-size."},
      {.code = "shm-small",
       .scope = Scope::environment,
       .title = "/dev/shm is small.",
       .cause = "Docker's default is 64 MiB. That is enough for one process, but seldom for data "
                "loader workers or several ranks.",
       .fix = "If jobs die with SIGBUS, give it at least 1 GiB: with Docker's --shm-size=1g, or in "
              "Kubernetes an emptyDir with medium Memory at /dev/shm."},
  };
}

}  // namespace probehost::host_health
