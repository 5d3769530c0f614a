#!/usr/bin/env bash
# The JSON Schema takes the shipped profiles and every key, and refuses what the host refuses.
# The other schemas take what the commands print.
#   usage: schema.sh CHECK_JSONSCHEMA
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
need "$1"
unpack
validator=("$1" --schemafile "$prefix/share/probehost/schemas/profile.schema.json")

cat >all.toml <<'END'
schema = 1
description = "Every key"
extends = ["default"]
remove = ["p2p-memcpy"]
plugin_dirs = ["."]
timeout = "2m"
share_node = false
[probes.one]
plugin = "command"
enabled = true
needs = ["cuda-init"]
after = "nccl-allreduce"
locks = ["*"]
timeout = 30
required = true
on_fail = "warn"
env = { A = "1", B = 2 }
params = { argv = ["true"], outcomes = { 1 = "warn" } }
[[waivers]]
code = "gpu-health.*"
hosts = "gpu[01-04]"
gpus = ["3", 4]
until = 2027-02-01
reason = "ticket 4711"
END
as_user probehost check all.toml
"${validator[@]}" all.toml "$prefix"/share/probehost/profiles/*.toml "$prefix"/share/probehost/templates/*/*.toml

for mistake in 'timout = 1' 'schema = 2' 'probes.cuda-init.on_fail = "never"' 'probes.cuda-init.neds = []' \
  'probes."a.b".plugin = "cuda-init"' 'probes.cuda-init.enabled = 3'; do
  printf 'extends = "quick"\n%s\n' "$mistake" >bad.toml
  if as_user probehost check bad.toml || "${validator[@]}" bad.toml; then fail "'$mistake' passed"; fi
done

# usage: conforms SCHEMA ARGUMENTS...
conforms() {
  as_user probehost "${@:2}" --format json >out.json || [[ -s out.json ]]
  "${validator[0]}" --schemafile "$prefix/share/probehost/schemas/$1.schema.json" out.json
}
for node in a b c d; do
  as_user env PROBEHOST_NODE_NAME=$node probehost-sim h100 --set latency.scale=0 \
    --set gpu.memory_bandwidth="$([[ $node == d ]] && echo 2000 || echo 3000)" -- probehost --output new/%h.json >/dev/null
done
conforms list list
conforms list list gpu-health
conforms explain explain 802
conforms check check all.toml
conforms check check bad.toml
conforms check check "$prefix/lib/probehost/plugins/command.so"
conforms check --dry-run
conforms diff diff new/a.json new/d.json
conforms fleet report new "$source/tests/released/0.1/reports/pass/report.json"
sed 's/2027/2999/; s/"true"/"false"/; s/gpu-health/command/; /^hosts\|^gpus/d' all.toml >waived.toml
conforms report --profile waived.toml --only one --set one.needs=[]
grep -q '"reason": "ticket 4711"' out.json
