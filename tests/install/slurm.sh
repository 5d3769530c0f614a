#!/usr/bin/env bash
# A real Slurm on loopback, with four simulated nodes: n1 is healthy, n2 has lost a GPU, n3 has only a
# bad environment, and n4 has a fault too but was drained by someone else. Two more have no GPU or
# driver: "cpu" is meant to have none, and "bare" has GPUs in slurm.conf.
# Five more, ib1 to ib5, have InfiniBand, and "duo" has two GPUs that Slurm hands out.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
need slurmctld slurmd srun scontrol sinfo munged
[[ $(id -u) -eq 0 ]] || need "root, for slurmd,"
# Slurm's settings cannot hold a path with a space.
prefix=$top/probehost
cluster=$top/cluster
mkdir -p "$prefix" "$cluster"/{state,reports,hooks}
unpack
cd "$cluster"
export SLURM_CONF=$cluster/slurm.conf

cat >node-probehost <<END
#!/bin/sh
exec "$prefix/bin/probehost-sim" "\$(cat "$cluster/\$SLURMD_NODENAME.node")" --set latency.scale=0 -- probehost "\$@"
END
chmod +x node-probehost
cp "$prefix"/share/probehost/deploy/slurm/* hooks
mkdir empty
# The scripts themselves run outside the simulator, where they see no GPU.
cat >hooks/probehost.conf <<END
export SLURM_CONF=$SLURM_CONF PROBEHOST_HOST_ROOT=$cluster/empty
PROBEHOST=$cluster/node-probehost
case \$SLURMD_NODENAME in n? | duo) EXPECT_GPUS=yes ;; esac
EPILOG_PROFILE=$cluster/impatient.toml
logger() { echo "\$*" >>$cluster/syslog; }
END
echo 'schema = 1
extends = "no-driver"
gpu.state = "absent"' >nothing.toml
for node in cpu bare; do echo "$cluster/nothing.toml" >$node.node; done
for node in n1 n2 n3 n4; do echo workstation >$node.node; done
for node in ib{1..5}; do echo hgx-h100-ib >"$node.node"; done
echo rail-dead >ib4.node
printf 'extends = "epilog"\nprobes.gpu-health.params.exit_timeout = "300ms"\n' >impatient.toml
echo 'extends = "workstation"' >duo.toml
echo "$cluster/duo.toml" >duo.node

cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=$(free_port)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$cluster/munge.socket
SlurmUser=root
StateSaveLocation=$cluster/state
SlurmdSpoolDir=$cluster/spool-%n
SlurmctldPidFile=$cluster/slurmctld.pid
SlurmdPidFile=$cluster/slurmd-%n.pid
SlurmctldLogFile=$cluster/slurmctld.log
SlurmdLogFile=$cluster/slurmd-%n.log
ProctrackType=proctrack/linuxproc
MpiDefault=none
MailProg=/bin/true
ReturnToService=2
SchedulerParameters=nohold_on_prolog_fail
GresTypes=gpu
SlurmdParameters=config_overrides
HealthCheckProgram=$cluster/hooks/health-check.sh
HealthCheckInterval=3600
Prolog=$cluster/hooks/prolog.sh
Epilog=$cluster/hooks/epilog.sh
SelectType=select/cons_tres
$(for node in n1 n2 n3 n4 ib{1..5}; do echo "NodeName=$node NodeHostname=$node NodeAddr=127.0.0.1 Port=$(free_port) CPUs=1"; done)
NodeName=cpu NodeHostname=cpu NodeAddr=127.0.0.1 Port=$(free_port) CPUs=1
NodeName=bare NodeHostname=bare NodeAddr=127.0.0.1 Port=$(free_port) CPUs=1 Gres=gpu:1
NodeName=duo NodeHostname=duo NodeAddr=127.0.0.1 Port=$(free_port) CPUs=1 Gres=gpu:2
PartitionName=all Nodes=n[1-4] Default=YES
PartitionName=other Nodes=cpu,bare,duo
PartitionName=ib Nodes=ib[1-5]
END
echo "NodeName=bare Name=gpu File=/dev/null
NodeName=duo Name=gpu File=/dev/zero,/dev/full" >gres.conf
head -c 128 /dev/urandom >munge.key
chmod 600 munge.key
munged --foreground --force --socket="$cluster/munge.socket" --key-file=munge.key --pid-file=munged.pid \
  --seed-file=munge.seed 2>munged.log &
eventually test -S munge.socket
slurmctld -D 2>/dev/null &
eventually scontrol ping
declare -A daemon
start_node() {
  slurmd -D -N "$1" 2>/dev/null &
  daemon[$1]=$!
}
for node in n1 n2 n3 n4 cpu bare duo ib{1..5}; do start_node "$node"; done
state_is() { [[ $(sinfo --noheader --nodes="$1" --format='%T %E') == "$2" ]]; }
eventually state_is 'n[1-4]' "idle none"

# Slurm's own record tells a node without GPUs from one that has lost them.
has_our_reason() { [[ $(sinfo --noheader --nodes="$1" --format='%T %E') == drain*" probehost: "* ]]; }
eventually has_our_reason bare
eventually state_is cpu "idle none"
env -i SLURMD_NODENAME=cpu hooks/health-check.sh
srun --partition=other --nodelist=cpu true

# The fleet check. The faults come after each node's prolog, as if during a job.
# shellcheck disable=SC2016 # each task expands it
srun --nodes=4 sh -c 'case $SLURMD_NODENAME in
    n2) echo gpu-off-the-bus ;; n3) echo no-visible-gpus ;; n4) echo no-uvm ;; *) echo workstation ;;
  esac >$SLURMD_NODENAME.node
  exec ./node-probehost --format npd --output reports/%h.json' || true
fleet=$("$prefix/bin/probehost" report reports/*.json --expect 'n[1-5]' || true)
echo "$fleet"
hosts_under() { grep -A1 -F "$1" <<<"$fleet" | awk 'END { print $2 }'; }
[[ $(hosts_under "cuda-init.gpu-lost (scope node)") == n2 ]]
[[ $(hosts_under "cuda-init.gpus-hidden (scope environment)") == n3 ]]
[[ $(hosts_under "pass: 1 node") == n1 && $(hosts_under "No report") == n5 ]]

# The health check, which slurmd runs when it starts.
eventually state_is 'n[1-4]' "idle none"
scontrol update NodeName=n4 State=DRAIN Reason="fan replacement"
for node in n1 n2 n3 n4; do
  kill "${daemon[$node]}"
  wait "${daemon[$node]}" || true
  start_node $node
done
eventually state_is n2 "drained probehost: GPU 3 fell off the bus."
# Run once more by hand, so that these three are known to have finished.
for node in n1 n3; do env -i SLURMD_NODENAME=$node hooks/health-check.sh; done
if env -i SLURMD_NODENAME=n4 hooks/health-check.sh; then fail "n4 passed"; fi
state_is n4 "drained fan replacement"
state_is n1,n3 "idle none"

# A node that fails its own probes never joins the all-reduce, and the others name it.
timeout 60 srun --nodelist=n1,n3 --nodes=2 --wait=0 ./node-probehost --profile multi-node \
  --set nccl-allreduce.params.join_timeout=2s --output reports/%h.tsv >/dev/null || true
grep -F '1 of 2 tasks never joined: n3.' reports/n1.tsv

# One adapter passes each local check, but loses its traffic to other nodes.
eventually state_is 'ib[1-5]' "idle none"
mkdir launch
timeout 120 srun --partition=ib --nodes=5 --wait=0 ./node-probehost --profile multi-node \
  --output launch/%h.json >/dev/null || true
fleet=$("$prefix/bin/probehost" report launch || true)
echo "$fleet"
[[ $(hosts_under "nccl-allreduce.bad-adapter (scope node)") == ib4 && $fleet == *"over mlx5_3."* ]]
[[ $(hosts_under "To drain") == ib4 && $(hosts_under "To exclude") == ib4 ]]

# The prolog lets a job run on a node with a bad environment, and not on a faulty one.
srun --nodelist=n3 true
# A mistake in the settings is logged, and neither drains a node nor stops the check.
echo PROLOG_PROFILE=quik >>hooks/probehost.conf
srun --nodelist=n1 true
grep -F "no profile 'quik'" syslog
echo fabric-manager-stopped >n1.node
if timeout 60 srun --nodelist=n1 touch ran || [[ -e ran ]]; then fail "a job ran on a faulty node"; fi
eventually state_is n1 "drained probehost: Fabric Manager is not running, so CUDA cannot start (error 802)."

# A GPU with uncontained errors gets no job. The job goes back to the queue, and is not held.
echo ecc-uncontained >n3.node
job=$(sbatch --parsable --nodelist=n3 --output=/dev/null --wrap 'touch ran')
is_requeued() { [[ $(scontrol show job "$job") == *JobState=PENDING*Restarts=1* ]]; }
eventually is_requeued
[[ $(squeue --noheader --jobs="$job" --format=%Q) -gt 0 && ! -e ran ]]
has_our_reason n3

# The epilog. Each job gets GPU 0, and leaves a process of its own on the GPU that it is told.
leave_process_on() {
  eventually state_is duo "idle none"
  echo 'extends = "workstation"' >duo.toml
  # shellcheck disable=SC2016 # the task expands it
  srun --partition=other --nodelist=duo --gres=gpu:1 sh -c \
    'echo "jobs = [{gpus = [$0], memory_mib = 9000, slurm_job = \"$SLURM_JOB_ID\"}]" >>duo.toml' "$1"
}
leave_process_on 1
leave_process_on 0
eventually has_our_reason duo
[[ $(sinfo --noheader --nodes=duo --format=%E) == *"has ended, but its processes still run on GPU 0." ]]
