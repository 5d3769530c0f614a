#include "file_kind.hpp"

#include <array>
#include <filesystem>
#include <probehost/text.hpp>
#include <ranges>

namespace probehost::jobs {
namespace {

using namespace std::string_view_literals;

std::string extension_of(std::string_view name) {
  return lower(std::filesystem::path(name).extension().string());
}

bool is_named_as_log(std::string_view name) {
  return has(std::array{".log"sv, ".out"sv, ".err"sv}, extension_of(name));
}

/// A log in JSON has one record on each line, with its text under one of a few keys.
bool is_json_data(std::string_view head) {
  const std::string first_line = trim(head.substr(0, head.find('\n')));
  if (first_line == "{" || first_line == "[") return true;
  if (!first_line.starts_with("{\"") && !first_line.starts_with("[{\"")) return false;
  constexpr std::array keys{R"("log")",   R"("message")",  R"("msg")",         R"("event")",
                            R"("level")", R"("severity")", R"("textpayload")", R"("levelname")"};
  return std::ranges::none_of(keys,
                              [text = lower(first_line)](auto* key) { return text.contains(key); });
}

/// A traceback quotes code too, but always indented or behind a label.
bool is_source_code(std::string_view head) {
  constexpr std::array starts{"import ", "def ", "class ", "#include ", "#SBATCH ", "if __name__"};
  const auto is_code = [&](auto line) {
    return std::ranges::any_of(
        starts, [&](auto* start) { return std::string_view(line).starts_with(start); });
  };
  return head.starts_with("#!") ||
         std::ranges::count_if(head | std::views::split('\n') | std::views::take(40), is_code) >= 3;
}

}  // namespace

bool is_binary(std::string_view name, std::string_view head) {
  constexpr std::array marks{"PK\x03\x04"sv, "\177ELF"sv,      "\x93NUMPY"sv,    "\x89HDF"sv,
                             "\x89PNG"sv,    "\xff\xd8\xff"sv, "GGUF"sv,         "PAR1"sv,
                             "ARROW1"sv,     "%PDF"sv,         "SQLite format"sv};
  if (std::ranges::any_of(marks, [&](auto mark) { return head.starts_with(mark); })) return true;
  const bool is_pickle = head.size() > 1 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5;
  const bool is_safetensors = head.size() > 8 && head.substr(4).starts_with("\0\0\0\0{"sv);
  if (is_pickle || is_safetensors) return true;
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) return false;

  // A log may have NUL bytes: in UTF-16, or in a hole that its rotation or a crash has left.
  const auto others = head.size() - static_cast<std::size_t>(std::ranges::count(head, '\0'));
  if (others == 0) return !head.empty() && !is_named_as_log(name);
  const auto controls =
      static_cast<std::size_t>(std::ranges::count_if(head, [](unsigned char byte) {
        return byte > 0 && byte < ' ' && (byte < '\a' || byte > '\r') && byte != '\x1b';
      }));
  // Random bytes have 9 in 100.
  return controls > 8 && 100 * controls > 3 * others;
}

bool is_other_text(std::string_view name, std::string_view head) {
  constexpr std::array extensions{
      ".py"sv,  ".pyi"sv, ".ipynb"sv, ".sh"sv,    ".sbatch"sv, ".c"sv,    ".cc"sv,  ".cpp"sv,
      ".h"sv,   ".hpp"sv, ".cu"sv,    ".cuh"sv,   ".jl"sv,     ".rs"sv,   ".go"sv,  ".js"sv,
      ".md"sv,  ".rst"sv, ".html"sv,  ".xml"sv,   ".toml"sv,   ".yaml"sv, ".yml"sv, ".cfg"sv,
      ".ini"sv, ".csv"sv, ".tsv"sv,   ".patch"sv, ".diff"sv,   ".svg"sv};
  if (has(extensions, extension_of(name))) return true;
  return !is_named_as_log(name) && (is_json_data(head) || is_source_code(head));
}

bool is_software_folder(std::string_view name) {
  return has(std::array{".git"sv, "site-packages"sv, "dist-packages"sv, "node_modules"sv,
                        "__pycache__"sv, "conda-meta"sv, ".venv"sv},
             name);
}

}  // namespace probehost::jobs
