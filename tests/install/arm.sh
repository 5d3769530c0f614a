#!/usr/bin/env bash
# The tarball and the wheel for Arm run under QEMU, with 64 KiB pages, on simulated Grace nodes.
if [[ -z ${IN_NAMESPACE:-} && -n ${PROBEHOST_TEST_ARM:-} ]]; then
  # Arm programs are handed to QEMU only inside this namespace, so the machine's own table stays as it is.
  IN_NAMESPACE=1 exec unshare --user --map-root-user --mount "$0"
fi
set -euo pipefail
[[ -n ${PROBEHOST_TEST_ARM:-} ]] || { echo "skipped: .ci/run builds for Arm" && exit 77; }
trap 'echo "FAILED at line $LINENO: $BASH_COMMAND" >&2' ERR
top=$(mktemp -d)
trap 'rm -rf "$top"' EXIT
cd "$top"
mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
printf '%s' ':arm:M::\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xb7\x00' \
  ':\xff\xff\xff\xff\xff\xff\xff\x00\xff\xff\xff\xff\xff\xff\xff\xff\xfe\xff\xff\xff' \
  ":$(command -v qemu-aarch64-static):F" >entry
cat entry >/proc/sys/fs/binfmt_misc/register

# The dynamic loader uses the rest of its last page as zeroed memory, but QEMU 7 zeroes only 4 KiB of
# it. So this copy of the loader has zeros in place of all that follows its data.
mkdir -p root/lib64
ln -s lib64 root/lib
cp -L "$PROBEHOST_TEST_ARM"/lib64/*.so.* root/lib64
loader=root/lib64/ld-linux-aarch64.so.1
read -r _ offset _ _ size _ < <(readelf --segments --wide $loader | grep LOAD | tail -n 1)
truncate --size $((offset + size)) $loader
truncate --size +64K $loader
# Under QEMU, a program that opens / gets that folder. So the work folder has the same path in it.
mkdir -p "root$top/work"
ln -s "root$top/work" work
cd work
export QEMU_LD_PREFIX=$top/root QEMU_PAGESIZE=65536 PROBEHOST_LOCK_FILE=$PWD/lock TMPDIR=$PWD
[[ $("$PROBEHOST_TEST_ARM/usr/bin/getconf" PAGESIZE) == 65536 ]]

mkdir tarball
tar -xzf "$BUILD"/packages/*-aarch64.tar.gz -C tarball --strip-components=1 --no-same-owner
while read -r program; do
  [[ $(readelf --file-header "$program") == *AArch64* ]]
  [[ $(readelf --segments --wide "$program" | awk '$1 == "LOAD" { print $NF }' | sort -u) == 0x10000 ]]
done < <(find tarball/bin tarball/libexec tarball/lib/probehost -type f ! -name '*.a')
PATH=$PWD/tarball/bin:$PATH

# usage: expect STATUS TEXT NODE ARGUMENTS...
expect() {
  local status=0
  probehost-sim "$3" --set latency.scale=0 -- probehost "${@:4}" >out 2>&1 || status=$?
  cat out
  [[ $status -eq $1 && $(cat out) == *"$2"* ]]
}
expect 0 "9 probes passed" gh200 --output reports/gh200.json --output ticket.tar.gz
expect 0 "10 probes passed" gb200 --set nccl-allreduce.params.max_size=1MiB
expect 1 /dev/nvidia-caps-imex-channels imex-no-channel --only nccl-allreduce
expect 1 "nvidia-imex-ctl -N" imex-down --only nccl-allreduce
expect 1 "computed" sm-wrong-fp32 --only gpu-compute --gpus 3
expect 7 errors.imex gb200 exec --disable '*' -- sh -c 'echo "NCCL WARN MNNVL (cliqueSize 8) is available but not working on this system. Check the IMEX configuration"; exit 7'
tar -tzf ticket.tar.gz >/dev/null
probehost report reports --format html >fleet.html
for codec in gzip zstd xz bzip2; do
  tar -c -C tarball/share/doc/probehost/examples ddp-stalls | $codec >job.tar
  [[ $(probehost triage job.tar --no-run) == *"never joined all-reduce 14"* ]]
done

# pip on Arm would take the wheel. This machine's pip takes it only under another name.
"$PROBEHOST_TEST_PYTHON/python" -m venv venv
wheel=$(basename "$BUILD"/packages/*aarch64.whl)
venv/bin/pip install --quiet --no-index --dry-run --only-binary=:all: --platform manylinux_2_28_aarch64 \
  "$BUILD/packages/$wheel"
cp "$BUILD/packages/$wheel" "${wheel/manylinux_2_28_aarch64/any}"
venv/bin/pip install --quiet --no-index ./*-any.whl
[[ $(readelf --file-header venv/bin/probehost) == *AArch64* ]]
venv/bin/probehost-sim gh200 --set latency.scale=0 -- venv/bin/python -Bc \
  'import probehost; probehost.run("quick").raise_for_failure()'
