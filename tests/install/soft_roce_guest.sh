#!/usr/bin/env bash
# What soft_roce.sh runs in its guest, as root. Two Soft-RoCE adapters are joined by a virtual cable.
set -euo pipefail
trap 'echo "FAILED at line $LINENO: $BASH_COMMAND"; grep -hE "^(probe|finding|evidence)" /tmp/*.tsv' ERR
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
mount -t cgroup2 cgroup /sys/fs/cgroup
mkdir /dev/shm
mount -t tmpfs tmpfs /dev/shm
# A mount would hide the libraries of a toolchain that lies under /tmp.
chmod 1777 /tmp
ln -s /proc/self/fd /dev/fd
while read -r module; do insmod "/modules/$module"; done </modules/order
cd /tmp

ip link set lo up
ip link add eth0 type veth peer name eth1
for end in 0 1; do
  echo 0 >/proc/sys/net/ipv6/conf/eth$end/accept_dad
  # Both ends are in one network namespace, so each gets packets from an address of its own host.
  echo 1 >/proc/sys/net/ipv4/conf/eth$end/accept_local
  ip address add 10.0.0.$((end + 1))/24 dev eth$end
  ip link set eth$end up
  rdma link add rxe$end type rxe netdev eth$end
done
chmod 666 /dev/infiniband/*
eventually() {
  for _ in {1..300}; do
    "$@" && return
    sleep 0.1
  done
  false
}
eventually grep -q ACTIVE /sys/class/infiniband/rxe1/ports/1/state

# Runs one probe, and prints its status and the codes of its findings.
judge() {
  local probe=$1
  shift
  "${runner[@]}" probehost --only "$probe" --format tsv "$@" >last.tsv || true
  awk -F'\t' -v probe="$probe" '$1 == "probe" && $2 == probe { printf "%s", $3 }
    $1 == "finding" && $0 !~ /\tinfo\t/ { for (i = 2; i <= NF; i++) if ($i ~ "^" probe "\\.[a-z-]+$") printf " %s", $i }' last.tsv
}
runner=(env)
with_little_memory() {
  (ulimit -l 64 && setpriv --reuid=65534 --regid=65534 --clear-groups env PROBEHOST_LOCK_FILE=/tmp/user.lock "$@")
}

echo "== the conformance tests"
probehost-verbs-tests
with_little_memory probehost-verbs-tests '[memlock]'

echo "== healthy ports"
[[ $(judge rdma --set rdma.params.expect_ports=2) == pass ]]
grep -F 'loopback verified on 2' last.tsv

echo "== a low limit on locked memory, which holds only for an ordinary user"
runner=(with_little_memory)
[[ $(judge rdma) == "fail rdma.memlock-limit" ]]
runner=(env)
[[ $(ulimit -l 64 && judge rdma) == pass ]]

echo "== a wrong GID"
[[ $(NCCL_IB_GID_INDEX=7 judge rdma) == "fail rdma.gid-missing" ]]

# Two tasks with simulated GPUs, each of which has one of the real adapters.
launch() {
  local task
  for task in 0 1; do
    SLURM_JOB_ID=1 SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=$task SLURMD_NODENAME=n$task NCCL_IB_HCA="=rxe$task" \
      probehost-sim h100 --fault real-adapters.toml --set latency.scale=0 -- probehost --profile multi-node \
      --disable rdma --set nccl-allreduce.params.max_size=1KiB --format tsv >n$task.tsv &
  done
  wait
}
printf '%s\n' '[symlinks]' '"/sys/class/infiniband" = "/sys/class/infiniband"' \
  '"/sys/class/infiniband_verbs" = "/sys/class/infiniband_verbs"' '"/dev/infiniband" = "/dev/infiniband"' >real-adapters.toml

echo "== a healthy pair, and its rate beside ib_write_bw's"
launch
if grep -E 'undecided|bad-' n0.tsv n1.tsv; then false; fi
ours=$(awk -F'\t' '$3 == "pair_bandwidth" && $6 ~ /test=rdma/ { print $4 }' n0.tsv)
# It gives no rate when it cannot calibrate its clock, which happens on an emulated CPU.
peer=(ib_write_bw --gid-index=1 --size=524288 --iters=10 --CPU-freq)
for _ in {1..20}; do
  "${peer[@]}" --ib-dev=rxe1 >/dev/null &
  eventually grep -qi ':4853 .* 0A ' /proc/net/tcp /proc/net/tcp6 # it listens on port 18515
  theirs=$("${peer[@]}" --ib-dev=rxe0 127.0.0.1 | awk '$1 == 524288 && $4 > 0 { print $4 * 1048576 * 8 / 1e9 }' || true)
  wait
  [[ -z $theirs ]] || break
done
echo "Gb/s, emulated: probehost $ours, ib_write_bw $theirs"
# The emulated CPUs do all the work, so this only catches a wrong unit or count.
awk -v ours="$ours" -v theirs="$theirs" 'BEGIN { exit !(ours > theirs / 6 && ours < theirs * 6 && theirs > 0) }'

echo "== a link that is down"
ip link set eth0 down
eventually grep -q DOWN /sys/class/infiniband/rxe1/ports/1/state
[[ $(judge rdma --set rdma.params.boot_grace=0s) == "fail rdma.port-down" ]]
[[ $(judge rdma) == error ]] # since the guest has only just booted

echo "== the host"
[[ $(judge host-health) == pass ]]
mkdir /mnt/full /mnt/frozen /mnt/hung
mount -t tmpfs -o size=1m tmpfs /mnt/full
head -c 1048576 /dev/zero >/mnt/full/file
[[ $(judge host-health --set host-health.params.paths=/mnt/full) == "fail host-health.disk-full" ]]
mount -t tmpfs -o ro tmpfs /mnt/frozen
[[ $(judge host-health --set host-health.params.paths=/mnt/frozen) == "fail host-health.read-only" ]]
[[ $(judge host-health --set host-health.params.read_paths=/mnt/frozen) == pass ]]
# A FUSE mount whose server never answers. The full disk beside it is still found.
exec 7<>/dev/fuse
mount -t fuse -o fd=7,rootmode=40000,user_id=0,group_id=0 hung /mnt/hung
[[ $(judge host-health --set host-health.params.paths=/mnt/hung/data,/mnt/full \
  --set host-health.params.mount_timeout=3s) == "fail host-health.mount-hung host-health.disk-full" ]]
exec 7>&-
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/job
echo 20M >/sys/fs/cgroup/job/memory.max
(echo 0 >/sys/fs/cgroup/job/cgroup.procs && exec dd if=/dev/zero of=/dev/null bs=64M count=1) || true
[[ $(judge host-health) == "warn host-health.oom-kill" ]]

echo "all checks passed"
