// Only a disk of the machine itself can drain the node. Every node sees a file server's trouble.
#include <array>
#include <cstring>

#include "rules.hpp"

namespace probehost::host_health {
namespace {

using Use = Path::Use;

constexpr std::uint64_t usual_min_free = std::uint64_t{256} << 20U;
constexpr std::uint64_t min_free_files = 1'000;
/// What NCCL's guide advises.
constexpr std::uint64_t ample_shared_memory = std::uint64_t{1} << 30U;

bool is_local_disk(const Mount& mount) {
  return has(Strings{"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs"}, mount.type) &&
         !mount.source.starts_with("/dev/loop") && !mount.source.starts_with("/dev/rbd");
}

/// After an error the kernel stops writing to the file system, but leaves its mounts as they were.
bool was_made_read_only(const Mount& mount) {
  return is_local_disk(mount) && has(mount.options, "rw") &&
         (has(mount.shared_options, "ro") || has(mount.shared_options, "emergency_ro"));
}

/// What it has too little of, or nothing.
std::string shortage_of(const PathReply& reply, std::uint64_t min_free) {
  const std::uint64_t least = min_free > 0 ? min_free : std::min(usual_min_free, reply.bytes / 20);
  if (reply.bytes > 0 && reply.free_bytes < least)
    return cat(size_text(reply.free_bytes), " of ", size_text(reply.bytes), " are free",
               min_free > 0 ? cat(", and min_free is ", size_text(min_free)) : "");
  // A file system that makes inodes as it needs them reports none.
  if (reply.free_files < std::min(min_free_files, reply.files / 100))
    return cat(reply.free_files, " of ", reply.files, " inodes are free");
  return "";
}

std::optional<Finding> judge_shared_memory(const PathReply& reply) {
  if (const std::string shortage = shortage_of(reply, 0); !shortage.empty())
    return Finding{.code = "shm-full", .evidence = {shortage}, .severity = Severity::warn};
  if (reply.bytes == 0 || reply.bytes >= ample_shared_memory) return {};
  return Finding{.code = "shm-small",
                 .summary = cat("/dev/shm has only ", size_text(reply.bytes), "."),
                 .severity = Severity::info};
}

std::optional<Finding> judge_access(const Path& path) {
  const PathReply& reply = path.reply;
  // Links that were not followed may lead to any mount.
  const bool is_local = is_local_disk(path.mount) && !reply.resolved.empty();
  if (reply.result.kind == lab::Kind::hung) {
    return Finding{.code = "mount-hung",
                   .summary = cat(path.name, " does not answer."),
                   .evidence = {reply.result.text()},
                   .scope = is_local ? Scope::node : Scope::environment};
  }
  if (reply.error == 0 ||
      (!path.is_named() && has(std::array{ENOENT, EACCES, ENOTDIR}, reply.error)))
    return {};
  return Finding{.code = "path-unusable",
                 .summary = cat(path.name, " cannot be used: ", std::strerror(reply.error), "."),
                 .scope = is_local && reply.error == EIO ? Scope::node : Scope::environment};
}

std::optional<Finding> judge_path(const Path& path, std::uint64_t min_free, bool container) {
  const PathReply& reply = path.reply;
  if (!reply.result.passed() || reply.error != 0) return judge_access(path);
  if (path.use == Use::shared_memory) return judge_shared_memory(reply);
  if (path.use == Use::read) return {};
  Finding read_only{.code = "read-only", .summary = cat(path.name, " is read-only.")};
  // A container's volume may be a bind mount of a disk that the host keeps read-only.
  if (was_made_read_only(path.mount) && !container) {
    read_only.summary = cat(path.name, " was mounted for writing, but has become read-only.");
    read_only.confidence = Confidence::likely;
    read_only.scope = Scope::node;
    return read_only;
  }
  if (reply.read_only) return path.use == Use::written ? std::optional(read_only) : std::nullopt;
  const std::string shortage = shortage_of(reply, min_free);
  if (shortage.empty()) return {};
  // With a project quota, the numbers are those of one folder's allowance.
  const bool is_the_machines =
      is_local_disk(path.mount) && !container && !has(path.mount.shared_options, "prjquota");
  return Finding{.code = "disk-full",
                 .summary = cat(path.name, " is full: ", shortage, "."),
                 .fix = cat("Free some space. These show what takes it, and the deleted files that "
                            "are still open:\n  sudo du -xh --max-depth=2 ",
                            shell_word(path.name), "\n  sudo lsof +L1"),
                 .scope = is_the_machines ? Scope::node : Scope::environment};
}

}  // namespace

Findings judge_paths(const std::vector<Path>& paths, std::uint64_t min_free, bool container) {
  Findings findings;
  std::map<std::pair<std::string, std::string>, std::size_t> by_mount;
  for (const auto& path : paths) {
    auto finding = judge_path(path, min_free, container);
    if (!finding) continue;
    const Mount& mount = path.mount;
    if (mount.point.empty() || path.reply.error == ENOENT) {
      findings.push_back(*finding);
      continue;
    }
    const auto [first, is_new] =
        by_mount.try_emplace({finding->code, mount.point}, findings.size());
    if (is_new) findings.push_back(*finding);
    findings[first->second].evidence.push_back(
        cat(path.name, " is ", path.name == mount.point ? "" : cat("on ", mount.point, ", "),
            "a mount of ", mount.source, " (", mount.type, ")"));
  }
  return findings;
}

}  // namespace probehost::host_health
