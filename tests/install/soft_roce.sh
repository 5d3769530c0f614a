#!/usr/bin/env bash
# Boots a Linux guest without any network, in which soft_roce_guest.sh runs the product against the
# real libibverbs and the kernel's Soft-RoCE. PROBEHOST_TEST_KERNEL names a folder into which one of
# Debian's linux-image packages has been unpacked.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
need qemu-system-x86_64 busybox cpio depmod modprobe rdma ip ib_write_bw setpriv
kernels=("${PROBEHOST_TEST_KERNEL:-/nonexistent}"/boot/vmlinuz-*)
[[ -e ${kernels[0]} ]] || need "a kernel for the guest"
version=${kernels[0]##*/vmlinuz-}

guest=$top/guest
prefix=$guest/opt
mkdir -p "$guest"/{opt,bin,dev,proc,sys,tmp,mnt,modules}
unpack

# Copies files to the same places in the guest, with the libraries that they need.
carry() {
  { printf '%s\n' "$@" && ldd "$@" 2>/dev/null | awk '/^\t.*\// { print $(NF - 1) }'; } | sort -u |
    while read -r file; do install -D "$file" "$guest$file"; done
}
libraries=/usr/lib/x86_64-linux-gnu
carry "$(command -v bash)" "$(command -v rdma)" "$(command -v ip)" "$(command -v ib_write_bw)" \
  "$(command -v setpriv)" "$BUILD/bin/probehost-verbs-tests" $libraries/libibverbs/librxe-*.so
install -D /etc/libibverbs.d/rxe.driver "$guest/etc/libibverbs.d/rxe.driver"
# The product is built for an older glibc, in which these were libraries of their own.
for name in libdl.so.2 libpthread.so.0 librt.so.1 libm.so.6; do install -D $libraries/$name "$guest/lib/x86_64-linux-gnu/$name"; done
cp "$BUILD/bin/probehost-verbs-tests" "$guest/bin/"
cp "$(command -v busybox)" "$source/tests/install/soft_roce_guest.sh" "$guest/bin"

modprobe --dirname "$PROBEHOST_TEST_KERNEL" --set-version "$version" --all --show-depends \
  crc32_generic crc32c_generic rdma_rxe veth fuse | awk '$1 == "insmod" && !seen[$2]++ { print $2 }' >modules
while read -r file; do cp "$file" "$guest/modules" && basename "$file"; done <modules >"$guest/modules/order"
cat >"$guest/init" <<END
#!/bin/busybox sh
/bin/busybox mkdir /busybox && /bin/busybox --install -s /busybox
PATH=/opt/bin:$PATH:/busybox bash /bin/soft_roce_guest.sh 2>&1 | /busybox/cat
/busybox/poweroff -f
END
chmod +x "$guest/init"
(cd "$guest" && find . | cpio --quiet --create --format=newc --owner=0:0) >initramfs

timeout 900 qemu-system-x86_64 -accel tcg -cpu max -smp 2 -m 1536 -nic none -display none -serial stdio \
  -no-reboot -kernel "${kernels[0]}" -initrd initramfs -append "console=ttyS0 quiet loglevel=1 panic=-1" \
  </dev/null | tee console
grep -q '^all checks passed' console || fail "a check in the guest failed"
