// The host's limits on memory, files and threads, inside an exception or on a bare line.
#include "tables.hpp"

namespace probehost::errors {
namespace {

std::vector<Entry> memory_entries() {
  return {
      {.code = "shm-full",
       .scope = Scope::environment,
       .title = "Shared memory (/dev/shm) is full; a container gets only 64 MB by default.",
       .fix = "Enlarge it: with Docker's --shm-size=16g or --ipc=host, or in Kubernetes an "
              "emptyDir with medium Memory at /dev/shm. Or use fewer data-loader workers.",
       .signatures =
           {R"(DataLoader worker \(pid \d+\) is killed by signal: Bus error)",
            "Unexpected bus error encountered in worker", "workers are out of shared memory",
            R"(unable to allocate shared memory\(shm\).{0,120})",
            R"(unable to (?:write to|resize) file <(?:/torch_|filename not).{0,120})",
            R"((?:/dev/shm/(?!nccl)|/psm_|shm_open|SemLock).{0,120}No space left on device)",
            R"(No space left on device: '(?:/dev/shm|/psm_))",
            "Not enough (?:memory|space) to write total of .{0,80}/dev/shm",
            "(?:exceeds|larger than) /dev/shm size", "Insufficient space in /dev/shm",
            "not enough space for /dev/shm",
            "Unable to initialize shared memory key .{0,120}to requested size",
            "Failed to increase the shared memory pool size",
            R"(insufficient shared memory \(shm\))", "posix_fallocate.{0,80}/dev/shm",
            "/dev/shm (?:is|was) (?:full|too small)",
            "interprocess_exception.{0,80}No space left on device",
            "(?i)to (?:create|allocate|map) .{0,30}shared.memory.{0,120}No space left on device"}},
      {.code = "shm-denied",
       .scope = Scope::environment,
       .title = "The process cannot create or open its files in /dev/shm.",
       .fix = "Check that /dev/shm is a writable tmpfs with mode 1777, that nothing cleans it "
              "while jobs run (RemoveIPC in logind.conf), and that ulimit -n is high enough.",
       .signatures =
           {R"(unable to open shared memory object <\S+ in read-write mode(?!: Too many))",
            "torch_shm_manager.{0,200}(?:Permission denied|Invalid argument)"}},
      {.code = "shm-not-shared",
       .scope = Scope::environment,
       .title = "A process cannot find a region of shared memory that another made: they do not "
                "share /dev/shm, or its owner has exited.",
       .fix = "Start both containers with --ipc=host, or mount the same /dev/shm in both. On one "
              "host, look for an earlier error in the owner, and set RemoveIPC=no in logind.conf.",
       .signatures = {"Unable to open shared memory region",
                      "No such file or directory: '/(?:psm_|dev/shm/)",
                      "Could not (?:attach|open) .{0,30}shared memory"},
       .log_role = LogRole::wrapper},
      {.code = "map-count",
       .scope = Scope::environment,
       .title = "The process cannot map more memory: it has reached vm.max_map_count, or its limit "
                "on memory.",
       .cause = "Each tensor that a data loader's worker sends is a mapping, until the receiver "
                "frees it.",
       .fix = "Clone the tensors that you keep from the loader, use fewer workers, or raise the "
              "limit:\n  sysctl -w vm.max_map_count=1048576",
       .signatures = {R"(unable to mmap \d+ bytes from file <(?:/torch_|filename not))"
                      ".{0,60}allocate memory.{0,5}",
                      R"(mmap(?:\(\))? failed.{0,20}Cannot allocate memory)",
                      R"(vm\.max_map_count .{0,30}too low)"}},
      {.code = "lock-limit",
       .scope = Scope::environment,
       .title = "The process may not lock as much of the host's memory as it needs.",
       .fix = "Raise the job's limit on locked memory: with Docker's --ulimit=memlock=-1, or the "
              "capability IPC_LOCK for a pod. Or switch the locking off, as with --mlock or "
              "pin_memory.",
       .signatures =
           {R"((?i)error: .{0,60}mlock(?:all)?\b.{0,80}cannot allocate memory)",
            R"(io_uring_(?:setup|queue_init|register)\w*.{0,30}(?i:cannot allocate memory))"},
       .log_role = LogRole::wrapper},
      {.code = "host-memory-refused",
       .scope = Scope::environment,
       .title = "The host refused to give the process more RAM, as for a fork. This is not the "
                "GPU's memory.",
       .fix = "Give the job more host memory, and lift ulimit -v; on Windows, enlarge the paging "
              "file. If a fork failed, use fewer workers or start them with spawn.",
       .signatures = {"Couldn't open shared file mapping: .{0,80}<1455>",
                      R"(Error: \[Errno 12\] Cannot allocate memory)",
                      "fork: Cannot allocate memory", R"(Cannot allocate memory \(os error 12\))",
                      R"(fork(?:/exec \S+)?: cannot allocate memory)",
                      R"(what\(\): +(?:[\w ]+: )?Cannot allocate memory(?! in))"}}};
}

std::vector<Entry> count_entries() {
  return {
      {.code = "open-files",
       .scope = Scope::environment,
       .title = "The process has reached its limit on open files.",
       .cause = "Each socket counts, and so does each tensor that a data loader's worker shares.",
       .fix = "Raise it before the job starts, with Docker's --ulimit=nofile=65536 or with:\n  "
              "ulimit -n 65536\nFor a data loader, use fewer workers or "
              "torch.multiprocessing.set_sharing_strategy('file_system').",
       .signatures = {"(?i)too many open files", "received 0 items of ancdata",
                      "No file descriptors available", "filedescriptor out of range in select",
                      R"((?:Error: .{0,60})\bEMFILE\b)", "too many fds"}},
      {.code = "inotify-limit",
       .scope = Scope::environment,
       .title = "The user has reached the host's limit on inotify instances or watches, which all "
                "containers share.",
       .fix = "On the host:\n  sysctl -w fs.inotify.max_user_instances=1024 "
              "fs.inotify.max_user_watches=1048576",
       .signatures = {"inotify (?:watch|instance) limit reached",
                      "(?:inotify|fsnotify|FS) watcher.{0,120}too many open files",
                      R"(inotify_\w+.{0,200}(?i:too many open files|no space left on device))",
                      "limit for number of file watchers reached"}},
      {.code = "thread-limit",
       .scope = Scope::environment,
       .title = "The job has reached its limit on processes and threads.",
       .fix = "Raise ulimit -u, or the container's or pod's pids limit. Or start fewer: lower "
              "OMP_NUM_THREADS, OPENBLAS_NUM_THREADS, RAYON_NUM_THREADS and the number of workers. "
              "If no thread at all starts under an old Docker, upgrade Docker.",
       .signatures =
           {"pthread_create.{0,60}(?:Resource temporarily unavailable|EAGAIN)",
            "(?i)thread creation failed", R"(Thread \S* ?creation via pthread_create\(\) failed)",
            "can't start new thread", "fork: (?:retry: )?Resource temporarily unavailable",
            R"((?:thread|Thread|what\(\)).{0,80}Resource temporarily unavailable)",
            R"(OMP: Error #34: System unable to allocate)", "fork rejected by pids controller",
            "unable to create (?:new )?native thread", "ThreadPoolBuildError.{0,80}WouldBlock",
            "fork: (?:retry: )?No child processes", "failed to create new OS thread",
            "(?i)(?:failed|unable) to spawn (?:a |new |worker )*thread",
            R"((?i)(?:failed|unable) to create (?:a |new |worker )*thread\b(?! pool))",
            R"(pthread_create\b.{0,40}(?:is|code|error|returned|errno)[ :=]{1,3}11\b)",
            R"(RLIMIT_NPROC \d+ current)", "Can't spawn new thread",
            R"(fork/exec \S+: resource temporarily unavailable)",
            "tried to allocate too many memory regions"}},
      {.code = "threads-forbidden",
       .scope = Scope::environment,
       .title = "The container may not start threads, since an old Docker's seccomp profile "
                "refuses the image's clone3 call.",
       .fix = "Upgrade Docker to 20.10.10 or later, with its libseccomp, or use an older base "
              "image. To confirm it, run once with --security-opt seccomp=unconfined.",
       .signatures = {"pthread_create.{0,60}(?:Operation not permitted|EPERM)"}},
      {.code = "try-again",
       .scope = Scope::environment,
       .title = "The system refused a resource for now, mostly at the limit on processes and "
                "threads, or on a file that is locked.",
       .fix = "If the trace ends in a fork or a new thread, raise ulimit -u or the pids limit, or "
              "use fewer workers. Otherwise look for another process that holds the file.",
       .signatures = {R"(Error: (?:\[Errno 11\] )?Resource temporarily unavailable)"},
       .log_role = LogRole::wrapper},
      {.code = "hard-limit",
       .scope = Scope::environment,
       .title =
           "The job tried to set one of its limits above the hard limit that it was started with.",
       .fix = "Raise the hard limit where the job starts: Docker's --ulimit, limits.conf, or the "
              "Limit settings of the launcher's service. Or ask for no more than ulimit -Ha shows.",
       .signatures = {"not allowed to raise maximum limit", "current limit exceeds maximum limit",
                      R"(error setting rlimits?\b.{0,80}not permitted)",
                      "setrlimit.{0,60}(?i:operation not permitted)"},
       .log_role = LogRole::wrapper},
      {.code = "argument-limit",
       .scope = Scope::environment,
       .title = "A command's arguments and environment are longer than the kernel allows.",
       .fix = "Pass long lists in a file, and unset very large variables; one string may hold at "
              "most 128 KiB.",
       .signatures = {R"((?i)(?:\]|:) argument list too long)"},
       .log_role = LogRole::wrapper},
      {.code = "cpu-time-limit",
       .scope = Scope::environment,
       .title = "The process used up its limit on CPU time, as on a login node.",
       .fix = "Run it on a compute node, or lift ulimit -t.",
       .signatures = {"CPU time limit exceeded"}},
      {.code = "socket-path",
       .scope = Scope::environment,
       .title = "The temporary folder's path is too long for a Unix socket, which takes 107 bytes.",
       .fix = "Set TMPDIR, and RAY_TMPDIR for Ray, to a short path on a local disk.",
       .signatures = {R"(ipc path .{1,400} is longer than \d+ characters)",
                      "AF_UNIX path (?:too long|length cannot exceed)"}}};
}

}  // namespace

std::vector<Entry> host_limit_entries() {
  std::vector<Entry> entries = memory_entries();
  extend(entries, count_entries());
  return entries;
}

}  // namespace probehost::errors
