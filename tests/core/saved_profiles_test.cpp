// Profiles as people and their editors save them, and profiles past the limits.
#include "support/named_test.hpp"
#include "support/report.hpp"

namespace test {
namespace {

const std::string clean = R"(schema = 1
extends = "quick"
[probes.cuda-init]
required = true
params = { expect_gpus = 8 }
)";

std::string changed(std::string text, const std::string& from, const std::string& to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

std::string utf16(const std::string& mark, bool low_first) {
  std::string text = mark;
  for (const char letter : clean)
    text += low_first ? std::string{letter, 0} : std::string{0, letter};
  return text;
}

std::string repeated(const std::string& part, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += changed(part, "#", cat(i));
  return text;
}

Exit check(const Scratch& scratch, const std::string& text) {
  return run({probehost({"check", scratch.write("p.toml", text)})});
}

void check_refused(const std::string& text, const std::string& message) {
  const Scratch scratch;
  const Exit exit = check(scratch, text);
  INFO(exit.err);
  CHECK(exit.status == 2);
  CHECK(contains(exit.err, message));
}

using Table = std::initializer_list<std::tuple<const char*, std::string, const char*>>;

const bool saved_profiles_added = [] {
  for (const auto& [name, text] : std::initializer_list<std::pair<const char*, std::string>>{
           {"a BOM", "\xEF\xBB\xBF" + clean},
           {"CRLF", changed(clean, "\n", "\r\n")},
           {"a BOM and CRLF", "\xEF\xBB\xBF" + changed(clean, "\n", "\r\n")},
           {"no last line break", clean.substr(0, clean.size() - 1)},
           {"tabs and trailing spaces", changed(clean, "\n", " \n\t")},
           {"quoted numbers", changed(changed(clean, "8", "\"8\""), "= 1", "= \"1\"")},
           {"a quoted True", changed(clean, "true", "\"True\"")}}) {
    add_test(cat("a profile means the same with ", name), [text] {
      const Scratch scratch;
      const Exit expected = check(scratch, clean);
      REQUIRE(contains(expected.out, "expect_gpus = 8"));
      const Exit exit = check(scratch, text);
      CHECK(exit.err.empty());
      CHECK(exit.out == expected.out);
    });
  }
  for (const auto& [name, text, message] : Table{
           {"UTF-16", utf16("\xFF\xFE", true), "p.toml:1: this file is UTF-16"},
           {"big-endian UTF-16", utf16("\xFE\xFF", false), "p.toml:1: this file is UTF-16"},
           {"UTF-16 without a mark", utf16("", true), "p.toml:1: this file is UTF-16"},
           {"curly quotes", changed(clean, "\"quick\"", "\u201cquick\u201d"), "curly quotes"},
           {"curly quotes in a table", changed(clean, "8", "\u20188\u2019"), "curly quotes"},
           {"a non-breaking space", changed(clean, "= true", "=\u00a0true"), "non-breaking space"},
           {"True", changed(clean, "true", "True"), "write true in lower case"},
           {"CR alone", changed(clean, "\n", "\r"), "CR alone"},
           {"a Markdown fence", "```toml\n" + clean + "```\n", "Markdown fence"},
           {"False in a table", changed(clean, "8", "8, use_busy = False"),
            "write false in lower case"},
           {"cuda_init", changed(clean, "cuda-init", "cuda_init"), "did you mean 'cuda-init'?"},
           {"cuda_init switched off", "extends = 'quick'\n[probes.cuda_init]\nenabled = false",
            "did you mean 'cuda-init'?"},
           {"expect-gpus", changed(clean, "expect_gpus", "expect-gpus"),
            "did you mean 'expect_gpus'?"}}) {
    add_test(cat("the cause is named for a profile with ", name),
             [text, message] { check_refused(text, message); });
  }
  return true;
}();

}  // namespace

TEST_CASE("the cause is named for a profile that is past a limit") {
  check_refused(clean + std::string(1 << 20, '\n'), "larger than the limit of 1MiB");
  check_refused(repeated("a.", 100'000) + "a = 1", "more than 32 parts");
  check_refused("a = " + std::string(100'000, '['), "nested");
  check_refused(repeated("a = {", 100'000), "nested");
  check_refused(repeated("probes.p#.plugin = 'plain'\n", 10'001), "more than 10000 probes");
}

TEST_CASE("profiles extend each other 16 deep, and no deeper") {
  const Scratch scratch;
  scratch.write("1.toml", "[probes.plain]");
  for (int depth = 2; depth <= 17; ++depth)
    scratch.write(cat(depth, ".toml"), cat("extends = '", depth - 1, ".toml'"));
  CHECK(run({probehost({"check", scratch.path("16.toml")})}).status == 0);
  CHECK(contains(run({probehost({"check", scratch.path("17.toml")})}).err,
                 "more than 16 profiles deep"));
}

TEST_CASE("a profile with as many probes as are allowed can still be changed") {
  const Scratch scratch;
  const std::string file =
      scratch.write("p.toml", repeated("probes.p#.plugin = 'plain'\n", 10'000));
  const Exit exit = run({probehost({"--dry-run", "--profile", file, "--set", "p7.timeout=1s"})});
  CHECK(exit.err.empty());
  CHECK(contains(exit.out, "10000. p9999"));
}

}  // namespace test
