# shellcheck shell=bash
# Sourced by ./dev and CI: creates the environment of environment.yml on first use and sets $tools to it.
# It is not activated: that would put its own libnccl and CUDA in front of the node's.

cache=${PROBEHOST_DEV_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/probehost}
tools=$cache/env-$(sha256sum environment.yml | cut -c1-12)

# Each of conda-forge, CUDA and the compiler has its own name for the machine.
machine=$(uname -m)
# shellcheck disable=SC2034 # ./dev uses cuda_target
case $machine in
  aarch64) platform=linux-aarch64 cuda_target=sbsa-linux ;;
  *) platform=linux-64 cuda_target=x86_64-linux ;;
esac

# Only packaging needs these.
python_packages=(python=3.12 hatchling auditwheel pytest ruff mypy)
python=$cache/python-$(sha256sum <<<"${python_packages[*]}" | cut -c1-12)
cross_packages=(gxx_linux-aarch64=14 gcc_linux-aarch64=14 sysroot_linux-aarch64=2.28)
arm_libraries=(libarchive zlib bzip2 openssl)
cross=$cache/cross-$(sha256sum <<<"${cross_packages[*]} ${arm_libraries[*]}" | cut -c1-12)

# Only CI needs these, so they are not in environment.yml.
kubernetes_packages=(kubernetes-server kubernetes-client etcd)
kubernetes=$cache/kubernetes-$(sha256sum <<<"${kubernetes_packages[*]}" | cut -c1-12)
pytorch_packages=(python=3.12 pytorch-cpu numpy ruff mypy)
pytorch=$cache/pytorch-$(sha256sum <<<"${pytorch_packages[*]}" | cut -c1-12)

die() {
  echo "dev: $*" >&2
  exit 2
}

fetch_micromamba() {
  local release=https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0
  local checksum=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3
  [[ $machine != aarch64 ]] || checksum=9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7
  local file=$cache/micromamba
  if [[ ! -x $file ]]; then
    echo "dev: downloading micromamba" >&2
    if command -v curl >/dev/null; then
      curl -fsSL -o "$file.part" "$release/micromamba-$platform"
    elif command -v wget >/dev/null; then
      wget -q -O "$file.part" "$release/micromamba-$platform"
    else
      false
    fi || die "cannot download micromamba; install micromamba, mamba or conda and try again"
    sha256sum --check --status <<<"$checksum  $file.part" ||
      die "the download of micromamba has the wrong checksum"
    chmod +x "$file.part"
    mv "$file.part" "$file"
  fi
  echo "$file"
}

find_manager() { command -v micromamba || command -v mamba || command -v conda || fetch_micromamba; }

create_environment() {
  [[ -e $tools/.complete ]] && return
  [[ $(uname -sm) =~ ^Linux\ (x86_64|aarch64)$ ]] ||
    die "./dev sets up Linux on x86-64 and Arm; elsewhere use CMake, as docs/building.md shows"
  mkdir -p "$cache"
  local manager
  manager=$(find_manager)
  echo "dev: installing the toolchain in $tools (once, about 3 GB)" >&2
  rm -rf "$tools"
  sed "s/_linux-64/_$platform/" environment.yml >"$tools.yml"
  if [[ $manager == *micromamba ]]; then
    "$manager" create --yes --quiet --prefix "$tools" --file "$tools.yml"
  else
    CONDA_ALWAYS_YES=true "$manager" env create --quiet --prefix "$tools" --file "$tools.yml"
  fi >&2
  touch "$tools/.complete"
}

# Takes a description, a folder and the packages to install there.
create_side_environment() {
  local description=$1 folder=$2
  shift 2
  [[ -e $folder/.complete ]] && return
  mkdir -p "$cache"
  local manager
  manager=$(find_manager)
  echo "dev: installing $description in $folder (once)" >&2
  rm -rf "$folder"
  "$manager" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge \
    "$@" >&2
  touch "$folder/.complete"
}

create_python_environment() {
  create_side_environment "the tools for Python" "$python" "${python_packages[@]}"
}

# Unpacks Debian's arm64 packages into a folder. It needs no root, and installs nothing.
unpack_debian_arm() {
  local folder=$1
  shift
  local apt=(apt-get -qq -oAPT::Architecture=arm64 -oAPT::Architectures=arm64 -oAPT::Sandbox::User="$(id -un)"
    -oDir::State::Lists="$folder/lists" -oDir::Cache="$folder/lists" -oDir::State::Status=/dev/null -oDebug::NoLocking=true)
  mkdir -p "$folder/lists/partial"
  "${apt[@]}" update
  (cd "$folder" && "${apt[@]}" download "$@" && for package in *.deb; do dpkg -x "$package" .; done)
  rm -r "$folder"/lists "$folder"/*.deb
}

# The compiler for Arm, and in $cross/arm the static libraries that the programs are linked with.
create_cross_environment() {
  [[ -e $cross/.with-libraries ]] && return
  create_side_environment "the cross compiler for Arm" "$cross" "${cross_packages[@]}"
  export CONDA_SUBDIR=linux-aarch64 CONDA_OVERRIDE_GLIBC=2.28
  # Not every mirror of conda-forge has these two for Arm.
  if ! (create_side_environment "libraries for Arm" "$cross/arm" "${arm_libraries[@]}" zstd-static liblzma-static) 2>/dev/null ||
    [[ ! -e $cross/arm/lib/libzstd.a ]]; then
    rm -rf "$cross/arm"
    create_side_environment "libraries for Arm" "$cross/arm" "${arm_libraries[@]}"
    unpack_debian_arm "$cross/arm/debian" libzstd-dev liblzma-dev >&2
    cp "$cross"/arm/debian/usr/lib/aarch64-linux-gnu/lib{zstd,lzma}.a "$cross/arm/lib"
  fi
  unset CONDA_SUBDIR CONDA_OVERRIDE_GLIBC
  touch "$cross/.with-libraries"
}

create_ci_environments() {
  create_python_environment
  create_side_environment "a Kubernetes API server" "$kubernetes" "${kubernetes_packages[@]}"
  create_side_environment "PyTorch, ruff and mypy" "$pytorch" "${pytorch_packages[@]}"
}
