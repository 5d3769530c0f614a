// Launchers that cannot start their ranks, and what they say when a rank fails.
#include "tables.hpp"

namespace probehost::errors {
namespace {

std::vector<Entry> start_entries() {
  return {
      {.code = "ssh",
       .scope = Scope::environment,
       .title = "The launcher cannot log in to another node with ssh.",
       .fix = "Make ssh HOST hostname work without a prompt, from the first node to every host of "
              "the host file and to itself: install the key, accept the host keys, and check "
              "sshd's port. DeepSpeed also needs pdsh, owned by root, with PDSH_RCMD_TYPE=ssh; "
              "give another port in PDSH_SSH_ARGS_APPEND.",
       .signatures = {"rcmd: socket: Permission denied", R"(pdsh@\S+ module path \S+ insecure)",
                      "KeyError: 'PDSH_SSH_ARGS_APPEND'",
                      R"(pdsh@\S+ \S+ connect: Connection refused)", "Host key verification failed",
                      R"((?<!github\.com: )Permission denied \((?:publickey|password|gssapi))",
                      R"(ssh: connect to host \S+ port)", "ssh exited with exit code 255",
                      "was not reachable via ssh",
                      R"(Command '\[?'?ssh\b.{0,200}non-zero exit status 255)",
                      "launcher 'pdsh' not installed", "could not connect to some hosts via ssh",
                      "SSH was not successful for", "(?:kex|ssh)_exchange_identification: ",
                      "plm_rsh_agent.{0,40}could not be found"}},
      {.code = "mpi-daemon",
       .scope = Scope::environment,
       .title = "mpirun could not start its daemon on another node, or lost touch with it.",
       .cause = "At the start, MPI is not on that node's PATH, its version differs, or ssh or a "
                "firewall is in the way. Later, the node went down or ran out of memory.",
       .fix = "Install the same MPI at the same path on all nodes, pass --prefix, and name the "
              "interface with --mca oob_tcp_if_include (-iface for MPICH). If the job had been "
              "running, check the node that the message names.",
       .keywords = {"peer"},
       .signatures = {"(?i)unable to run bstrap_proxy on", R"(\(check for firewalls!\))",
                      "error setting up the bootstrap proxies", R"(execvp error on file \S*hydra_)",
                      "was unable to reliably start one or more daemons",
                      "daemon has unexpectedly failed after launch",
                      "has lost communication with a remote daemon",
                      "does not know how to route a message to the specified daemon",
                      "(?:orted|prted|hydra_pmi_proxy): (?:command )?not found",
                      "unable to complete a TCP connection"}},
      {.code = "mpi-versions-differ",
       .scope = Scope::environment,
       .title =
           "The nodes, or the launcher and the program, use different versions of MPI or PMIx.",
       .fix = "Install the same MPI at the same path on every node, and compare ssh HOST mpirun "
              "--version. Start mpirun by its full path, or pass --prefix.",
       .signatures = {"Data unpack (?:would read past end of buffer|had inadequate space|failed)",
                      "PMIX ERROR: (?:UNPACK-|PACK-MISMATCH|PMIX_ERR_UNPACK)",
                      "Open MPI detected a mismatch in",
                      "Open MPI has detected a version mismatch"}},
      {.code = "pmix-timeout",
       .scope = Scope::environment,
       .title = "Not all nodes reached PMIx's exchange in time: one is still starting, has failed, "
                "or cannot reach the others.",
       .fix = "Import a container's image beforehand, or raise SLURM_PMIX_TIMEOUT. Check that the "
              "nodes resolve and reach each other, and try SLURM_PMIX_DIRECT_CONN=false.",
       .keywords = {"peer"},
       .signatures = {R"(pmixp_coll\w+: .{0,160}collective timeout)",
                      R"(pmixp_\w+: .{0,160}send failed, rc=)"}},
      {.code = "mpi-component",
       .scope = Scope::environment,
       .title = "Open MPI or PMIx was told to use a component that this installation lacks.",
       .fix = "Drop the --mca option or the OMPI_MCA_ or PMIX_MCA_ variable for the framework that "
              "the message names; ompi_info lists the components. Under Slurm in a container, set "
              "PMIX_MCA_psec=native and PMIX_MCA_gds=hash.",
       .signatures = {"A requested component was not found, or was unable",
                      R"(pmix_\w+_base_(?:open|select) failed)"},
       .log_role = LogRole::wrapper},
      {.code = "mpi-pmi",
       .scope = Scope::environment,
       .title =
           "MPI and its launcher do not speak the same PMI, so the ranks cannot find each other.",
       .fix = "Pick a kind from srun --mpi=list that this MPI was built for, mostly srun "
              "--mpi=pmix, or use the mpirun of the MPI that the program links to. In a container, "
              "try PMIX_MCA_gds=hash and PMIX_MCA_psec=native.",
       .signatures = {"PMI2 failed to initialize", "PMI2 initialized but returned bad values",
                      "appears to have been direct launched using",
                      "not built with SLURM's PMI support", "PMI2?_Init failed",
                      R"(PMI2?_Init returned -?\d)", "PMIx_Init failed",
                      R"(OPAL ERROR: .{0,40} in file \S*(?:pmix|ext)\w+_client)",
                      "Invalid MPI (?:plugin name|type)", "cannot find mpi plugin for",
                      "No PMIx server was reachable", "PMII_singinit: execv failed",
                      "This singleton init program attempted", "write_line error; fd=-1"}},
      {.code = "mpi-slots",
       .scope = Scope::environment,
       .title = "mpirun was asked for more ranks than its hosts have slots or cores.",
       .fix = "Give the hosts their slots (-H host:8, or slots= in the host file), or ask the "
              "scheduler for as many tasks. --oversubscribe and --bind-to none lift the check.",
       .signatures = {"There are not enough slots available",
                      "All nodes which are allocated for this job are already filled",
                      "A request was made to bind to that would result in binding more"}},
      {.code = "mpi-binding",
       .scope = Scope::environment,
       .title = "mpirun could not bind a rank to its cores, mostly since the job's cgroup or "
                "container does not hold them.",
       .fix = "Pass --bind-to none, or ask the scheduler for those cores with --ntasks-per-node. "
              "Otherwise use an Open MPI that is built with the system's hwloc.",
       .signatures = {"Open MPI tried to bind a new process, but something went wrong",
                      "A request was made to bind that would require binding"}},
      {.code = "mpi-session",
       .scope = Scope::environment,
       .title = "Open MPI or PMIx could not make its session folder or its shared-memory files.",
       .fix = "Point TMPDIR at a short, local folder that exists and has room, and enlarge "
              "/dev/shm. In a container, set PMIX_MCA_gds=hash.",
       .signatures = {"A call to mkdir was unable to create the desired directory",
                      R"(PMIX ERROR: OUT-OF-RESOURCE in file \S*(?:gds_|dstore))",
                      "orte_session_dir failed",
                      "unable to create shared memory BTL coordinating structure",
                      "It appears as if there is not enough space for (?!/dev/shm)"},
       .log_role = LogRole::wrapper},
      {.code = "mpi-missing",
       .scope = Scope::environment,
       .title = "The job needs MPI, and it is not installed here or has been moved. DeepSpeed "
                "turns to MPI only when it is started without a launcher.",
       .fix = "Start DeepSpeed with deepspeed, torchrun or accelerate launch --use_deepspeed. "
              "Otherwise install an MPI and mpi4py that suit each other, as conda-forge's do; a "
              "moved Open MPI needs OPAL_PREFIX.",
       .signatures = {"ModuleNotFoundError: No module named 'mpi4py'",
                      "RuntimeError: cannot load MPI library",
                      R"(ImportError: libmpi\w*\.so[.\d]*: cannot open shared object file[\w :]*)",
                      "But I couldn't open the help file"}},
      {.code = "mpi-root",
       .scope = Scope::environment,
       .title = "mpirun refuses to run as root.",
       .fix = "Run as another user. In a container, pass --allow-run-as-root.",
       .signatures = {"has detected an attempt to run as root"}},
      {.code = "mpi-unreachable",
       .scope = Scope::environment,
       .title = "MPI's ranks have no network in common, or chose an interface that the others "
                "cannot reach.",
       .fix = "Name the interface that joins the nodes with --mca btl_tcp_if_include "
              "(--network-interface for horovodrun), and open all TCP ports between them. Use one "
              "transport everywhere, such as --mca pml ob1 --mca btl tcp,self,vader.",
       .keywords = {"peer"},
       .signatures = {"None of the TCP networks specified",
                      "Launching horovod task function was not successful", "NoValidAddressesFound",
                      "Unable to find a set of common task-to-task",
                      "pair of MPI processes are unable to reach each other",
                      "failed to TCP connect to a peer MPI process",
                      "inbound MPI TCP connection request from a peer",
                      "received unexpected process identifier",
                      R"(mca_btl_tcp_endpoint\w+\] connect\(\) to \S+ failed)",
                      R"(selected pml \w+, but peer)"}},
      {.code = "mpi-init",
       .scope = Scope::environment,
       .title = "MPI could not start, mostly since the launcher, the library and its transports "
                "are from different installations.",
       .fix = "Check that which mpirun and ldd of the program (or of mpi4py) show the same MPI on "
              "every node. Try --mca pml ob1 --mca btl tcp,self to rule out the fabric.",
       .signatures = {"An error occurred in MPI_Init", "Fatal error in (?:P?MPI|internal)_Init",
                      "It looks like (?:MPI_INIT|orte_init|pmix_init|prte_init|opal_init|MPI "
                      "runtime init) failed",
                      "No components were able to be opened in the pml"},
       .log_role = LogRole::wrapper},
      {.code = "launcher-command",
       .scope = Scope::environment,
       .title = "The launcher could not run the job's command on a node: it is not at that path "
                "there, or may not be executed.",
       .fix = "Give the full path, on a file system that every node and the container has, and put "
              "python before a script's name. Check its mode and its first line. If the path is "
              "slurmd's own copy of the script, the node's spool folder is at fault.",
       .signatures = {R"(ssh exited with exit code 12[67]\b)", R"(error: execve\(\): )",
                      "srun: fatal: Can not execute",
                      "was unable to (?:find|launch) the specified (?:executable|application)",
                      R"(execvp error on file (?!\S*hydra_))"}},
      {.code = "mpi-call",
       .scope = Scope::application,
       .title =
           "An MPI call failed, on an argument that is not valid or because another rank had gone.",
       .fix = "Read the error class that follows: MPI_ERR_RANK, _COUNT, _TYPE and _COMM are the "
              "caller's mistakes. For MPI_ERR_OTHER or _INTERN, look for a rank that failed "
              "earlier, and at the network.",
       .keywords = {"peer"},
       .signatures = {"An error occurred in MPI_(?!Init)",
                      "Fatal error in (?:P?MPI|internal)_(?!Init)", R"(MPI\.Exception: MPI_ERR_)"},
       .log_role = LogRole::wrapper},
      {.code = "mpi-not-cuda-aware",
       .scope = Scope::environment,
       .title =
           "The job gave GPU buffers to an MPI that was built or started without CUDA support.",
       .fix = "Load a CUDA-aware MPI (ompi_info | grep -i cuda) whose UCX has CUDA too (ucx_info "
              "-d lists cuda_copy), and try UCX_MEMTYPE_CACHE=n. With Cray MPICH, link the GTL "
              "library and set MPICH_GPU_SUPPORT_ENABLED=1.",
       .signatures = {"GPU_SUPPORT_ENABLED is requested, but GTL library is not linked",
                      "the MPI used doesn't have CUDA-aware MPI support",
                      "process_vm_readv: Bad address"}}};
}

std::vector<Entry> echo_entries() {
  return {
      {.code = "ray-worker-died",
       .scope = Scope::environment,
       .title = "A Ray worker died without an exception, mostly killed for want of host memory, or "
                "else by a crash in native code.",
       .fix = "Look on its node for the OOM killer in dmesg, and read its worker-*.err and "
              "python-core-worker logs. Give the node more RAM, or run fewer workers.",
       // The message goes on to guess at SIGKILL and SIGSEGV, and the longer match must be this
       // one.
       .signatures = {"Worker unexpectedly exits with a connection error code.{0,300}",
                      "The process is killed by SIGKILL by OOM killer due to.{0,200}"},
       .log_role = LogRole::wrapper},
      {.code = "ray-node-lost",
       .scope = Scope::environment,
       .title = "Ray lost a node's raylet: it ran out of memory, was too busy to answer, could not "
                "be reached from the head, or its machine was taken away.",
       .fix = "Read raylet.out, dashboard_agent.log and dmesg on that node. Leave the raylet "
              "memory and a core, open Ray's ports in both directions, and give a container the "
              "host's network.",
       .keywords = {"peer"},
       .signatures = {"has been marked dead because the detector has missed",
                      "node has bee[nm] marked as dead", "has mistakenly been marked (?:as )?dead",
                      "Raylet is terminated", "LocalRayletDiedError", "NodeDiedError",
                      "OwnerDiedError: ", "ObjectLostError: ",
                      "The actor is dead because its node has died"},
       .log_role = LogRole::wrapper},
      {.code = "ray-agent",
       .scope = Scope::environment,
       .title = "One of Ray's agents failed and took the raylet with it, mostly over the version "
                "of grpcio or another of its packages, a taken port, or a limit on threads.",
       .fix = "Read dashboard_agent.log and runtime_env_agent.log in /tmp/ray/session_latest/logs. "
              "Give ray.init the job's num_cpus, raise the limit on processes, and upgrade:\n  pip "
              "install -U \"ray[default]\" grpcio",
       .signatures = {"raylet exited immediately because"},
       .log_role = LogRole::wrapper},
      {.code = "ray-worker-start",
       .scope = Scope::environment,
       .title = "Ray's workers crash or hang while they start, mostly since too many start at once "
                "for the job's CPUs or limits, or their Python environment is broken.",
       .fix = "Give ray.init or ray start the number of CPUs that the job really has (num_cpus), "
              "and raise ulimit -u and ulimit -n. Read raylet.err and the agents' logs on that "
              "node, and check grpcio's version.",
       .signatures = {"Unable to register worker with raylet",
                      "Failed to register worker .{0,80}to Raylet",
                      "have not registered within the timeout", "RuntimeEnvSetupError"},
       .log_role = LogRole::wrapper},
      // An error for a missing file would name its path.
      {.code = "worker-handle-gone",
       .scope = Scope::environment,
       .title = "A semaphore or socket that another of the job's processes made is gone: that "
                "process has exited, or the host cleaned /dev/shm or /tmp.",
       .fix = "Look for an earlier error in the parent or a worker, and keep the parent alive "
              "until its children end. Set RemoveIPC=no in logind.conf, and run with num_workers=0 "
              "to confirm. If the trace ends in getcwd, the working directory was deleted.",
       .keywords = {"peer"},
       .signatures = {R"(FileNotFoundError: \[Errno 2\] No such file or directory\s*$)"}},
      {.code = "ray-call",
       .scope = Scope::environment,
       .title = "A call between Ray's processes failed or timed out, mostly since the other one "
                "has died, is overloaded, or waits for resources.",
       .fix = "See ray status for pending demands, and read raylet.out and gcs_server.out in "
              "/tmp/ray/session_latest/logs. Use the same Ray and packages on every node, and open "
              "Ray's ports between them.",
       .keywords = {"peer"},
       .signatures =
           {R"(ray\.exceptions\.(?:RpcError|GetTimeoutError|RaySystemError|ObjectFetchTimedOutError|ActorUnschedulableError|TaskUnschedulableError): )"},
       .log_role = LogRole::generic},
      {.code = "connection-lost",
       .scope = Scope::environment,
       .title =
           "The process at the other end of a connection or pipe has gone, or was never there.",
       .fix = "If that is a rank or a worker of this job, read its output, and look in dmesg for "
              "the OOM killer. If it is a server, check its address and that it runs. Under Istio, "
              "give the job's pods no sidecar.",
       .keywords = {"peer"},
       .signatures = {"AuthenticationError: digest (?:sent was rejected|received was wrong)",
                      R"((?:^|\]:? )EOFError\s*$)", "BrokenPipeError", "ConnectionResetError",
                      "ConnectionRefusedError", "Connection reset by peer", "Error: Broken pipe"},
       .log_role = LogRole::echo},
      {.code = "worker-died",
       .scope = Scope::environment,
       .title = "A launcher or a rank reports that another failed.",
       .fix = "Look for the cause in that worker's own output, above this line or in its node's "
              "log. If it left none, run it as one process, or with PYTHONFAULTHANDLER=1 and "
              "torchrun's --tee 3. Look in dmesg for the OOM killer, and give a container a larger "
              "/dev/shm (--shm-size).",
       .signatures =
           {R"(ZMQError(?:: |\(')Operation not supported)",
            "RayChannelError: ",  // torchrun, multiprocessing, DeepSpeed, Accelerate and Lightning.
            "ChildFailedError", "ProcessRaisedException", "ProcessExitedException",
            R"(SignalException: Process \d+ got signal: 3\b)", "closing signal SIGTERM",
            R"(failed \(exitcode: \d+\) local_rank)", "Unable to shutdown process",
            R"(Terminating process \d+ via signal)", "exits with return code",
            R"(Killing subprocess \d)", R"(ssh exited with exit code \d)",
            R"((?:bin/python[\d.]*|torchrun|deepspeed)', .{0,300}returned non-zero exit status)",
            R"(Child process with PID \d+ terminated with code)",
            // MPI and Horovod.
            "MPI_ABORT was invoked", "application called MPI_Abort", "exited with non-zero status",
            "noticed that process rank", "Per user-direction, the job has been aborted",
            "has exited due to process rank",
            "BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES", "Horovod has been shut down",
            "Horovod detected that one or more processes exited", "Test failure ",
            // Slurm and Kubernetes.
            R"(srun: error: .{0,100}task)",
            "srun: (?:Terminating (?:StepId|job step)|Job step aborted|Force Terminated)",
            "DUE TO TASK FAILURE", "BackoffLimitExceeded",
            // Ray, vLLM and SGLang.
            "RayActorError", "ActorDiedError", "ActorUnavailableError", "WorkerCrashedError",
            "A worker died or was killed", "WorkerProc failed to start",
            "WorkerProc initialization failed", "Engine core initialization failed",
            "EngineCore failed to start", "EngineDeadError", "Engine process failed to start",
            "(?:proc|Proc|process) .{0,60}died unexpectedly",
            "Received sigquit from a child process", R"(Rank \d+ scheduler is dead)",
            R"(Child process unexpectedly failed with)",
            // JAX.
            "JAX distributed service detected fatal errors", "stopped sending heartbeats",
            "Polled an error from coordination service",
            "Shutdown barrier (?:has failed|in coordination service has failed)"},
       .log_role = LogRole::echo}};
}

}  // namespace

std::vector<Entry> launcher_entries() {
  std::vector<Entry> entries = start_entries();
  extend(entries, echo_entries());
  return entries;
}

}  // namespace probehost::errors
