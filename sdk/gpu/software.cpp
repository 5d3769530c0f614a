#include <dlfcn.h>

#include <probehost/gpu/node.hpp>
#include <probehost/gpu/software.hpp>

namespace probehost::gpu {
namespace {

std::string python_prefix() {
  for (const auto* name : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (auto prefix = variable(name).value_or(""); !prefix.empty()) return prefix;
  }
  for (const auto& folder : split(variable("PATH").value_or(""), ":")) {
    if (folder.front() != '/' || !exists(folder + "/python3")) continue;
    // pip installs for the system's Python under /usr/local.
    const std::string prefix = folder_of(real_path(folder));
    return prefix == "/usr" ? "/usr/local" : prefix;
  }
  return {};
}

/// Of several, the one for the newest Python.
std::string site_packages_in(const std::string& prefix) {
  std::string found;
  std::string newest;
  for (const auto& name : list_folder(prefix + "/lib")) {
    if (!starts_with(name, "python") || compare_versions(name.substr(6), newest) < 0) continue;
    for (const auto* kind : {"/dist-packages", "/site-packages"}) {
      if (!exists(cat(prefix, "/lib/", name, kind))) continue;
      found = cat(prefix, "/lib/", name, kind);
      newest = name.substr(6);
    }
  }
  return found;
}

/// A package in an earlier folder hides one of the same name.
void add_packages(const std::string& folder, std::vector<Package>& packages) {
  const auto earlier = static_cast<std::ptrdiff_t>(packages.size());
  for (const auto& name : list_folder(folder)) {
    const auto dash = name.find('-');
    const auto suffix = name.rfind(".dist-info");
    if (suffix == std::string::npos || dash >= suffix) continue;
    Package package{lower(name.substr(0, dash)), name.substr(dash + 1, suffix - dash - 1)};
    if (std::none_of(packages.begin(), packages.begin() + earlier,
                     [&](const Package& other) { return other.name == package.name; }))
      packages.push_back(std::move(package));
  }
}

Strings library_folders() {
  Strings folders = split(variable("LD_LIBRARY_PATH").value_or(""), ":");
  for (const auto& name : list_folder(on_node("/etc/ld.so.conf.d"))) {
    for (const auto& line : split(node_text("/etc/ld.so.conf.d/" + name), "\n")) {
      folders.push_back(line.front() == '/' ? on_node(line) : "");
    }
  }
  for (const auto* folder : {"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu",
                             "/usr/lib64", "/usr/lib", "/usr/local/lib", "/usr/local/nvidia/lib64",
                             "/usr/local/cuda/lib64", "/usr/local/cuda/compat"}) {
    folders.push_back(on_node(folder));
  }
  // Where NVIDIA's GPU Operator, GKE and WSL keep the driver.
  for (const auto* folder :
       {"/run/nvidia/driver/usr/lib/x86_64-linux-gnu",
        "/run/nvidia/driver/usr/lib/aarch64-linux-gnu", "/run/nvidia/driver/usr/lib64",
        "/home/kubernetes/bin/nvidia/lib64", "/usr/lib/wsl/lib"}) {
    folders.push_back(on_node(folder));
  }
  return folders;
}

}  // namespace

PythonEnvironment active_python() {
  PythonEnvironment python{python_prefix()};
  if (!python.prefix.empty()) python.site_packages = site_packages_in(python.prefix);
  // An interpreter that calls probehost gives its own search path, which may have several folders.
  const Strings search_path = split(variable("PROBEHOST_PYTHON_PATH").value_or(""), ":");
  const auto with_nccl =
      std::find_if(search_path.begin(), search_path.end(),
                   [](const auto& folder) { return exists(folder + "/nvidia/nccl/lib"); });
  if (with_nccl != search_path.end()) python.site_packages = *with_nccl;
  for (const auto& folder : search_path.empty() ? Strings{python.site_packages} : search_path)
    add_packages(folder, python.packages);
  return python;
}

Strings installed_libraries(std::string_view prefix, const Strings& more) {
  Strings folders = more;
  for (auto& folder : library_folders()) {
    if (!has(folders, folder)) folders.push_back(std::move(folder));
  }
  Strings files;
  for (const auto& folder : folders) {
    for (const auto& name : list_folder(folder)) {
      if (!starts_with(name, prefix)) continue;
      const std::string file = real_path(cat(folder, "/", name));
      if (!file.empty() && !has(files, file)) files.push_back(file);
    }
  }
  return files;
}

std::string job_nccl(const PythonEnvironment& python) {
  // A preloaded copy outranks all others. It alone is in the global scope, since Api loads locally.
  Dl_info preloaded{};
  if (dladdr(dlsym(RTLD_DEFAULT, "ncclGetVersion"), &preloaded) != 0)
    return real_path(preloaded.dli_fname);
  if (python.site_packages.empty()) return "libnccl.so.2";
  std::string wheel = python.site_packages + "/nvidia/nccl/lib/libnccl.so.2";
  const std::string conda = python.prefix + "/lib/libnccl.so.2";
  if (exists(wheel)) return wheel;
  return exists(python.prefix + "/conda-meta") && exists(conda) ? conda : "libnccl.so.2";
}

std::string nccl_version_text(int version) {
  // Up to 2.8 the minor version had one digit.
  const int scale = version < 10000 ? 1000 : 10000;
  return cat(version / scale, ".", version % scale / 100, ".", version % 100);
}

}  // namespace probehost::gpu
