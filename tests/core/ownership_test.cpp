// Files that another user controls. Only root can give a file away, so some cases need root.
#include "base/ownership.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <filesystem>

#include "support/report.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;

constexpr uid_t other_user = 65534;

void need_root() {
  if (geteuid() != 0) SKIP("only root can give a file to another user");
}

void give_away(const std::string& path) {
  REQUIRE(lchown(path.c_str(), other_user, other_user) == 0);
}

std::string copy(const std::string& from, const std::string& to) {
  fs::create_directories(fs::path(to).parent_path());
  fs::copy_file(from, to);
  return to;
}

Exit write_report(const Scratch& scratch, const std::string& output) {
  const std::string profile = scratch.write("p.toml", "[probes.scripted]");
  return run({probehost({"--profile", profile, "--output", scratch.path(output)})});
}

}  // namespace

TEST_CASE("a file is trusted unless its mode or a folder above it lets others change it") {
  const Scratch scratch;
  const std::string file = scratch.write("a/b/file", "");
  fs::create_symlink("a/b/file", scratch.path("link"));
  CHECK_FALSE(host::why_untrusted(file));
  chmod(file.c_str(), 0666);
  CHECK(contains(host::why_untrusted(file).value_or(""), cat(file, ": it is owned by ")));
  chmod(file.c_str(), 0644);
  chmod(scratch.path("a").c_str(), 0777);
  for (const auto& path : {file, scratch.path("link")}) {
    const std::string reason = host::why_untrusted(path).value_or("");
    CHECK(contains(reason, scratch.path("a is owned by ")));
    CHECK(reason.ends_with("writable by everyone"));
  }
  chmod(scratch.path("a").c_str(), 01777);
  CHECK_FALSE(host::why_untrusted(file));
}

TEST_CASE("a file is not trusted if another user owns it, its folder or a link in a shared one") {
  need_root();
  const Scratch scratch;
  const std::string file = scratch.write("mine", "");
  give_away(scratch.write("theirs", ""));
  scratch.write("folder/below/mine", "");
  fs::create_symlink(file, scratch.path("folder/link"));
  give_away(scratch.path("folder"));
  fs::create_symlink(file, scratch.path("link"));
  give_away(scratch.path("link"));
  CHECK_FALSE(host::why_untrusted(scratch.path("link")));
  chmod(scratch.path().c_str(), 01777);
  for (const auto* name : {"theirs", "folder/below/mine", "folder/link", "link"})
    CHECK(contains(host::why_untrusted(scratch.path(name)).value_or(""), "uid 65534"));

  chmod(file.c_str(), 0664);
  CHECK_FALSE(host::why_untrusted(file));  // root's own group
  REQUIRE(chown(file.c_str(), 0, other_user) == 0);
  CHECK(contains(host::why_untrusted(file).value_or(""), "writable by group 65534"));
}

TEST_CASE("a profile or plugin that others can change gets a warning, or is refused") {
  const Scratch scratch;
  const std::string base = scratch.write("base.toml", "[probes.plain]");
  copy(installed("lib/probehost/test-plugins/plain.so"), scratch.path("open/plugins/plain.so"));
  const std::string profile =
      scratch.write("p.toml", "extends = 'base.toml'\nplugin_dirs = ['open/plugins']");
  const Strings lenient{installed("bin/probehost"), "--profile", profile};
  Strings strict = lenient;
  strict.emplace_back("--strict-ownership");
  CHECK(run({lenient}).err.empty());
  CHECK(run({strict}).status == 0);

  for (const auto& [path, named, refused_with] :
       {std::tuple{base, base, 2},
        {scratch.path("open"), scratch.path("open/plugins/plain.so"), 3}}) {
    chmod(path.c_str(), 0777);
    const Exit warned = run({lenient});
    CHECK(warned.status == 0);
    CHECK(contains(warned.err, "warning: another user can change " + named));
    const Exit refused = run({strict});
    CHECK(refused.status == refused_with);
    CHECK(contains(refused.err + refused.out, "refused because another user can change"));
    chmod(path.c_str(), 0755);
  }
}

TEST_CASE("root replaces what another user has put in place of its report") {
  need_root();
  const Scratch scratch;
  fs::create_symlink(scratch.write("precious", "keep"), scratch.path("link.json"));
  fs::create_symlink(scratch.path("absent"), scratch.path("dangling.json"));
  mkfifo(scratch.path("fifo.json").c_str(), 0666);
  for (const auto* name : {"link.json", "dangling.json", "fifo.json"}) {
    give_away(scratch.path(name));
    CHECK(write_report(scratch, name).status == 0);
    CHECK(fs::is_regular_file(fs::symlink_status(scratch.path(name))));
  }
  CHECK(scratch.read("precious") == "keep");
  CHECK_FALSE(fs::exists(scratch.path("absent")));
}

TEST_CASE("root writes nothing through another user's link to a folder") {
  need_root();
  const Scratch scratch;
  scratch.write("private/r.json", "keep");
  fs::create_symlink("private", scratch.path("theirs"));
  give_away(scratch.path("theirs"));
  fs::create_symlink("theirs/r.json", scratch.path("mine.json"));
  for (const auto* name : {"theirs/r.json", "theirs/../private/r.json", "mine.json"}) {
    const Exit exit = write_report(scratch, name);
    CHECK(exit.status == 2);
    CHECK(contains(exit.err, "theirs is a link of uid 65534"));
  }
  CHECK(run({probehost({"new-plugin", "fresh", scratch.path("theirs/fresh")})}).status == 2);
  CHECK(run({probehost({"--profile", scratch.path("p.toml")}),
             {"PROBEHOST_LOCK_FILE=" + scratch.path("theirs/lock")}})
            .status == 0);
  CHECK(scratch.read("private/r.json") == "keep");
  CHECK(std::ranges::distance(fs::directory_iterator(scratch.path("private"))) == 1);
}

TEST_CASE("a report is written through its own user's links") {
  const Scratch scratch;
  scratch.write("real/r.json", "old");
  fs::create_symlink(scratch.path("real"), scratch.path("folder"));
  fs::create_symlink("folder/r.json", scratch.path("link.json"));
  CHECK(write_report(scratch, "link.json").status == 0);
  CHECK(fs::is_symlink(scratch.path("link.json")));
  CHECK(contains(scratch.read("real/r.json"), "verdict"));
  fs::create_symlink("loop.json", scratch.path("loop.json"));
  CHECK(write_report(scratch, "loop.json").status == 2);
}

}  // namespace test
