#!/usr/bin/env bash
# The Slurm scripts on simulated nodes, with stand-ins for scontrol and logger. slurm.sh has the
# real Slurm.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
need flock
unpack
hooks=$top/hooks
mkdir "$hooks"
cp "$prefix"/share/probehost/deploy/slurm/* "$hooks"
export PROBEHOST_LOCK_FILE=$top/lock

# Writes probehost.conf, with these lines at its end. Slurm's answers are in $node_state and $config.
settings() {
  cat >"$hooks/probehost.conf" <<END
PROBEHOST='$prefix/bin/probehost'
scontrol() {
  case \$1:\$2 in
    show:node) echo '${node_state:-}' ;;
    show:config) echo '${config:-GresTypes = gpu}' ;;
    *) echo "\$*" >>'$top/updates' ;;
  esac
}
logger() { echo "\$*" >>'$top/syslog'; }
END
  printf '%s\n' "$@" >>"$hooks/probehost.conf"
}

# usage: expect STATUS SCRIPT NODE [SIMULATOR'S FLAGS]. The node must be drained just if STATUS is 1.
expect() {
  local status=0 drained=0
  : >"$top/updates"
  : >"$top/syslog"
  "$prefix/bin/probehost-sim" "${@:3}" --set latency.scale=0 -- "$hooks/$2.sh" || status=$?
  ! grep -q State=DRAIN "$top/updates" || drained=1
  [[ $status -eq $1 && $drained -eq $(($1 == 1)) ]] ||
    fail "$*: exit $status, drained $drained, with: $(tail -n 1 "$hooks/probehost.conf")"
}
logged() { grep -qF -- "$1" "$top/syslog" || fail "syslog lacks '$1': $(cat "$top/syslog")"; }

# A healthy node says nothing, and a busy one is judged by its record.
settings
for script in health-check prolog; do
  expect 0 $script h100
  [[ ! -s $top/syslog ]]
done
expect 0 prolog busy
logged "is not drained"
expect 1 prolog ecc-uncontained
expect 1 prolog remap-failed
expect 1 prolog remap-failed --fault busy

# After a mistake the check still runs. It is logged, and never fails a healthy node's prolog.
while IFS='|' read -r mistake message; do
  settings "${mistake/#PROFILE/PROLOG_PROFILE}"
  expect 0 prolog h100
  logged "$message"
  expect 1 prolog gpu-off-the-bus
  settings "$mistake"
  expect 2 health-check h100
  logged "$message"
  expect 1 health-check gpu-off-the-bus
done <<'END'
PROFILE=hgx-h10|no profile 'hgx-h10'
PROFILE=|with the profile ''
PROFILE = quick|has a mistake
PROFILE="quick|has a mistake
PROFIL=quick|sets PROFIL
TIMEOUT=soon|TIMEOUT 'soon'
TIMEOUT=0|TIMEOUT '0'
EXPECT_GPUS=maybe|EXPECT_GPUS
END
for program in /absent /bin/true /bin/false; do
  settings "PATH='$prefix/bin':\$PATH" PROBEHOST=$program
  expect 1 health-check gpu-off-the-bus
  logged "cannot run '$program'"
done
settings 'set -eu'
expect 1 health-check gpu-off-the-bus
# With one plugin refused, the others still run.
settings
chmod o+w "$prefix/lib/probehost/plugins/cuda-init.so"
expect 2 health-check h100
logged world-writable
expect 1 health-check remap-failed
chmod o-w "$prefix/lib/probehost/plugins/cuda-init.so"

# The limit is held between what a hung driver needs and what Slurm allows.
# shellcheck disable=SC2016 # the spy expands it
printf '#!/bin/sh\necho "$* mps=$CUDA_MPS_PIPE_DIRECTORY" >"%s"\nexec "%s" "$@"\n' "$top/arguments" "$prefix/bin/probehost" >"$top/spy"
chmod +x "$top/spy"
while read -r timeout script arguments; do
  settings "PROBEHOST=$top/spy" "TIMEOUT=$timeout" PROFILE=quick
  expect 0 "$script" h100
  grep -qF -- "$arguments" "$top/arguments" || fail "$timeout gave $(cat "$top/arguments")"
done <<'END'
5s prolog --timeout 30s --lock-wait 0s
32 health-check --timeout 32s --lock-wait 2s
1m30s prolog --timeout 90s --lock-wait 5s
10m health-check --timeout 55s --lock-wait 5s
END

# Neither the run lock nor a variable switches the check off.
touch "$top/lock"
exec {held}<"$top/lock"
flock --shared $held
for timeout in 1s 31s; do
  settings TIMEOUT=$timeout
  expect 1 health-check memory-stuck-bit --set "env.PROBEHOST_LOCK_FILE=$top/lock"
done
exec {held}<&-
settings
mkdir profiles
echo 'schema = 1' | tee profiles/default.toml >profiles/quick.toml
for variable in CUDA_VISIBLE_DEVICES= CUDA_INJECTION64_PATH=/absent "PROBEHOST_PROFILE_PATH=$work/profiles"; do
  expect 1 prolog no-context --set "env.$variable"
done

# Nor does a file that another user can change.
cp "$prefix/share/probehost/profiles/quick.toml" "$top/site.toml"
chmod 666 "$top/site.toml"
settings "PROFILE=$top/site.toml"
expect 1 health-check gpu-off-the-bus
logged "another user can change $top/site.toml"
settings "touch $top/obeyed"
chmod 666 "$hooks/probehost.conf"
"$hooks/health-check.sh" 2>errors || true
[[ ! -e $top/obeyed && $(cat errors) == *"ignoring $hooks/probehost.conf"* ]]
chmod 644 "$hooks/probehost.conf"

if [[ $(id -u) -eq 0 ]]; then
  # shellcheck disable=SC2016 # the script expands it
  settings "PROBEHOST=$top/spy" 'install -d -o 65534 "$PROBEHOST_HOST_ROOT/tmp/nvidia-mps"'
  expect 0 prolog h100
  grep -q 'mps=/nonexistent$' "$top/arguments"
fi

# Whether GPUs are expected.
nothing=(h100 --fault no-driver --set gpu.state=absent)
settings
expect 0 health-check "${nothing[@]}"
expect 0 prolog "${nothing[@]}"
expect 1 health-check no-driver
expect 1 health-check no-gpus
settings EXPECT_GPUS=yes
expect 1 health-check "${nothing[@]}"
settings EXPECT_GPUS=no
expect 0 health-check no-driver
node_state='   Gres=nic:1,gpu:h100:8(S:0-1)' settings
expect 1 health-check "${nothing[@]}"
expect 0 health-check "${nothing[@]}" --set 'files={"/dev/kfd" = ""}'
# A node of a shared image, which has the driver and is meant to have no GPU.
node_state='   Gres=(null)' settings
expect 0 health-check no-gpus
expect 1 health-check gpu-off-the-bus
node_state='   Gres=(null)' config='GresTypes = (null)' settings
expect 1 health-check no-gpus

# The epilog. It drains with the cause, and never fails.
# usage: epilog REASON GPUS NODE [SIMULATOR'S FLAGS]. An empty reason is no drain.
epilog() {
  : >"$top/updates"
  SLURM_JOB_ID=7 SLURM_JOB_START_TIME=$(($(date +%s) - ${age:-600})) SLURM_JOB_GPUS=$2 \
    "$prefix/bin/probehost-sim" "${@:3}" --set latency.scale=0 -- "$hooks/epilog.sh"
  local updates
  updates=$(cat "$top/updates")
  [[ (-z $1 && -z $updates) || (-n $1 && $updates == *State=DRAIN*"$1"*) ]] || fail "epilog $*: $updates"
}
printf 'extends = "epilog"\nprobes.gpu-health.params.exit_timeout = "300ms"\n' >"$hooks/impatient.toml"
settings EPILOG_PROFILE=impatient.toml
job() { echo "jobs=[{gpus=[3], memory_mib=9000, $1}]"; }
epilog "" 0,1,2,3 hgx-h100
epilog "Job 7 has ended, but its processes still run on GPU 3" 2,3 hgx-h100 --set "$(job 'slurm_job="7"')"
epilog "A process of no known job" 3 hgx-h100 --set "$(job pid=99)"
epilog "Memory is still in use on GPU 3" 3 hgx-h100 --set "$(job pid=0)"
epilog "" 3 hgx-h100 --set "$(job 'slurm_job="8"')"
epilog "" 0,1 hgx-h100 --set "$(job pid=99)"
epilog "" "" hgx-h100 --set "$(job pid=99)"
epilog "no longer has GPU" 0,1,2,3,4,5,6,7 gpu-gone
epilog "GPU 1" 1,7 gpu-absent --set gpus.1.health.remap_failed=true
# Its Xid is a minute old, and on GPU 3.
epilog "GPU 3" 3 recent-xid
epilog "" 2 recent-xid
age=10 epilog "" 3 recent-xid
