#!/bin/sh
# For HealthCheckProgram. It drains this node for a fault of the node itself, with the cause as the
# reason, and never replaces a reason that is there. It exits 1 for such a fault, 2 if it found none
# but is set up wrongly, and otherwise 0. Whatever keeps it from testing the node goes to syslog.
#
# Slurm passes no settings, so they come from probehost.conf beside this file, if there is one.
PATH=/usr/local/bin:/usr/bin:/bin
PROBEHOST=probehost
PROFILE=default
PROLOG_PROFILE=quick
EPILOG_PROFILE=epilog
TIMEOUT=55s
EXPECT_GPUS=auto

mode=${1:-}
mistaken=

# usage: say PRIORITY TEXT
say() {
  printf 'probehost: %s\n' "$2" >&2
  logger -t probehost -p "daemon.$1" -- "$2" 2>/dev/null
}

complain() {
  mistaken=yes
  say err "$1"
}

# Slurm drains a node whose prolog or epilog fails, so there a mistake must not show in the exit status.
finish() {
  [ -z "$mistaken" ] || [ -n "$mode" ] || exit 2
  exit 0
}

# Variables that would change what is tested. A prolog keeps the list of its job's GPUs, which
# Slurm sets, so that it makes no context on another job's.
drop_inherited_variables() {
  job_gpus=${CUDA_VISIBLE_DEVICES:-}
  # shellcheck disable=SC2046 # one word for each name
  unset PROBEHOST_PROFILE_PATH PROBEHOST_PLUGIN_PATH \
    $(env | sed -nE 's/^((CUDA|NCCL)_[A-Za-z0-9_]*)=.*/\1/p')
  case $mode:$job_gpus in
    --prolog:[0-9]* | --prolog:GPU-* | --prolog:MIG-*) export CUDA_VISIBLE_DEVICES="$job_gpus" ;;
  esac
}

read_settings() {
  settings=$PWD/probehost.conf
  [ -e "$settings" ] || [ -L "$settings" ] || return 0
  # The file is run as root.
  if [ -z "$(find -L "$settings" -prune -type f ! -perm -002 \( ! -perm -020 -o -group "$(id -g)" \) \
    \( -user 0 -o -user "$(stat -Lc %u "${0##*/}")" \) 2>/dev/null)" ]; then
    complain "ignoring $settings: it must be a file that only root or the script's owner can change"
    return
  fi
  # With "command", a syntax error does not end this script.
  # shellcheck source=/dev/null
  errors=$(command . "$settings" 2>&1 >/dev/null)
  # shellcheck source=/dev/null
  command . "$settings" >/dev/null 2>&1
  set +eu
  [ -z "$errors" ] || complain "$settings has a mistake: $errors"
  # A name that is set, but neither exported nor used again, is probably misspelt.
  # shellcheck disable=SC2013 # one word for each name
  for name in $(sed -nE 's/^([A-Za-z_][A-Za-z0-9_]*)=[^ ]*( *#.*)?$/\1/p' "$settings"); do
    case $name in
      PATH | PROBEHOST | PROFILE | PROLOG_PROFILE | EPILOG_PROFILE | TIMEOUT | EXPECT_GPUS) ;;
      *)
        printenv "$name" >/dev/null || [ "$(grep -cw "$name" "$settings")" -gt 1 ] ||
          complain "$settings sets $name, which is no setting"
        ;;
    esac
  done
}

has_gpu_on_bus() {
  grep -lsx 0x10de "$root"/sys/bus/pci/devices/*/vendor | while IFS= read -r vendor; do
    cat "${vendor%/*}/class"
  done | grep -q '^0x03'
}

has_driver() {
  for file in "$root"/proc/driver/nvidia "$root"/usr/bin/nvidia-smi "$root"/usr/lib64/libcuda.so.1 \
    "$root"/usr/lib/libcuda.so.1 "$root"/usr/lib/*/libcuda.so.1 "$root"/usr/lib/*/libnvidia-ml.so.1; do
    [ ! -e "$file" ] || return 0
  done
  return 1
}

gpus_are_expected() {
  case $EXPECT_GPUS in
    yes) return 0 ;;
    no) return 1 ;;
    auto) ;;
    *) complain "EXPECT_GPUS must be yes, no or auto, not '$EXPECT_GPUS'; using auto" ;;
  esac
  # This spares the controller a question before every job on a node with GPUs.
  ! has_gpu_on_bus || return 0
  # Slurm calls AMD's GPUs "gpu" too.
  [ ! -e "$root/dev/kfd" ] || return 1
  gres=$(scontrol show node "$node" 2>/dev/null | sed -nE 's/^(.* )?Gres=([^ ]+).*/\2/p' | head -n 1)
  case ,$gres, in
    *,gpu[:,\(]*) return 0 ;;
    ,,) has_driver ;;
    # Where Slurm counts no node's GPUs, it says nothing by counting none here.
    *) scontrol show config 2>/dev/null | grep '^GresTypes' | grep -qvw gpu && has_driver ;;
  esac
}

# Prints a duration such as 1m30s in whole seconds, or nothing if it is none.
seconds_in() {
  printf '%s\n' "$1" | awk '{
    rest = tolower($0)
    gsub(/ /, "", rest)
    if (rest ~ /^[0-9.]+$/) rest = rest "s"
    while (match(rest, /^[0-9]*\.?[0-9]+[a-z]+/)) {
      number = unit = substr(rest, 1, RLENGTH)
      rest = substr(rest, RLENGTH + 1)
      sub(/[a-z]+/, "", number)
      sub(/[0-9.]+/, "", unit)
      if (unit ~ /^(ms|msec|milliseconds?)$/) total += number / 1000
      else if (unit ~ /^(s|secs?|seconds?)$/) total += number
      else if (unit ~ /^(m|mins?|minutes?)$/) total += number * 60
      else if (unit ~ /^(h|hr|hours?)$/) total += number * 3600
      else exit
    }
    if (rest == "" && total > 0) printf "%d\n", (total > 86400 ? 86400 : total)
  }'
}

# Sets $limit and $lock_wait, in seconds. It takes 30 s to tell a hung driver from a slow one, and
# Slurm kills a health check after 60 s.
choose_limits() {
  limit=$(seconds_in "$TIMEOUT")
  if [ -z "$limit" ]; then
    complain "TIMEOUT '$TIMEOUT' is no duration; using 55s"
    limit=55
  elif [ "$limit" -lt 30 ]; then
    say warning "TIMEOUT $TIMEOUT is too short to find a hung driver; using 30s"
    limit=30
  elif [ "$limit" -gt 55 ] && [ -z "$mode" ]; then
    say warning "TIMEOUT $TIMEOUT is longer than Slurm lets a health check run; using 55s"
    limit=55
  fi
  lock_wait=$((limit > 35 ? 5 : limit - 30))
}

# Sets $program and $profile to the first pair that can run: the site's, or else the defaults.
choose_command() {
  for program in "$PROBEHOST" probehost; do
    for profile in "$@"; do
      checked=$("$program" check --strict-ownership --timeout 3s --profile "$profile" 2>&1)
      case $?:$checked in
        0:*'The profile is valid.'*) return 0 ;;
      esac
      complain "cannot run '$program' with the profile '$profile': $checked"
    done
  done
  # A plugin may be broken, or the node too loaded for the check. The other probes can still run.
  program=$PROBEHOST
  case $("$program" --version 2>&1) in
    'probehost '[0-9]*) ;;
    *) return 1 ;;
  esac
}

# Any user can make this folder, and CUDA would then wait for that user's MPS server.
avoid_users_mps() {
  pipes=$root/tmp/nvidia-mps
  [ -n "$(find "$pipes" "$pipes/control" -prune ! -user "$(id -u)" 2>/dev/null)" ] || return 0
  export CUDA_MPS_PIPE_DIRECTORY="${CUDA_MPS_PIPE_DIRECTORY:-/nonexistent}"
}

# Prints how many seconds ago the job started, or nothing. Before Slurm 23.02 only the controller knows.
job_age() {
  started=${SLURM_JOB_START_TIME:-$(SLURM_TIME_FORMAT=%s timeout 2 squeue -h -t all -j "$SLURM_JOB_ID" -o %S 2>/dev/null | head -n 1)}
  case $started in
    '' | *[!0-9]* | 0*) ;;
    *) [ "$started" -gt "$(date +%s)" ] || echo $(($(date +%s) - started + 1)) ;;
  esac
}

drain() {
  say err "$node has a fault: $1"
  # If the state cannot be read, someone's reason might be lost, so nothing is changed.
  if ! state=$(scontrol show node "$node"); then
    say err "cannot read the state of $node, so it is not drained"
  elif ! printf '%s\n' "$state" | grep -v '^ *\(Comment\|Extra\)=' | grep -q 'Reason='; then
    scontrol update NodeName="$node" State=DRAIN Reason="probehost: $1" || say err "cannot drain $node"
  fi
}

# Nothing is looked up in the folder that this was started in.
cd "$(dirname "$0")" || complain "cannot enter the folder of $0"
drop_inherited_variables
read_settings
node=${SLURMD_NODENAME:-$(hostname -s)}
root=${PROBEHOST_HOST_ROOT:-}
if [ "$mode" = --epilog ]; then
  # A job without GPUs has left nothing on them.
  job_gpus=${job_gpus:-${SLURM_JOB_GPUS:-}}
  case $job_gpus in
    *MIG-*) say info "job ${SLURM_JOB_ID:-} used MIG instances, which the epilog does not test" && finish ;;
    [0-9]* | GPU-*) ;;
    *) finish ;;
  esac
fi
gpus_are_expected || finish
choose_limits
avoid_users_mps
if [ "$mode" = --prolog ]; then
  choose_command "$PROLOG_PROFILE" quick
elif [ "$mode" = --epilog ]; then
  choose_command "$EPILOG_PROFILE" epilog
else
  choose_command "$PROFILE" default quick
fi || {
  complain "$node was not tested"
  finish
}
[ -z "$mistaken" ] || say warning "testing $node with '$program' and the profile '$profile'"

set --
if [ "$mode" = --epilog ]; then
  age=$(job_age)
  # It makes no context, so it need not wait for another job's prolog.
  lock_wait=0
  set -- --gpus "$job_gpus" --set "*.params.ended_job=${SLURM_JOB_ID:-unknown}" ${age:+--set "*.params.xid_window=${age}s"}
fi
cause=$("$program" --profile "$profile" "$@" --timeout "${limit}s" --lock-wait "${lock_wait}s" \
  --lock-optional --strict-ownership --format npd)
status=$?
case $status:$cause in
  0:?*) [ "$mode" != --epilog ] || [ "${cause#*passed}" != "$cause" ] || say warning "$node after job ${SLURM_JOB_ID:-}: $cause" ;;
  1:?*)
    drain "$cause"
    [ "$mode" != --epilog ] || finish
    exit 1
    ;;
  2:*': refused because '*) complain "$node was not tested in full: $cause" ;;
  2:?*) say warning "$node did not pass, and is not drained: $cause" ;;
  *) complain "$node was not tested: '$program' gave no verdict, and exited with $status" ;;
esac
finish
