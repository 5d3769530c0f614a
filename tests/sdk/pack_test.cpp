// How messages between workers carry text, and which ones would carry an address.
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <cstdint>
#include <cstring>
#include <probehost/pack.hpp>
#include <span>

// NOLINTBEGIN(modernize-avoid-c-arrays): plugins send them.
namespace test {
namespace {

using probehost::pack;
using probehost::unpack;
using probehost::packing::holds_address;

constexpr const char* long_text = "longer than sixteen bytes";

template <class Text>
struct Note {
  int number = 0;
  Text text{};
  PROBEHOST_FIELDS(number, text)
};

template <class Member>
struct Unnamed {
  char before[40];
  Member member;
  int after;
};

struct Identity {
  char bytes[6];
  std::string name;
  PROBEHOST_FIELDS(bytes, name)
};

struct PartlyNamed {
  int named = 0;
  int unnamed = 0;
  PROBEHOST_FIELDS(named)
};

}  // namespace

TEST_CASE("every kind of text unpacks as a string") {
  std::string text = long_text;
  CHECK(pack(std::string_view(text)) == pack(text));
  CHECK(pack(text.c_str()) == pack(text));
  CHECK(pack(text.data()) == pack(text));
  CHECK(unpack<std::string>(pack("longer than sixteen bytes")) == text);
  CHECK(unpack<std::string>(pack("")).empty());
  CHECK(unpack<std::string>(pack(static_cast<const char*>(nullptr))).empty());
  CHECK(unpack<std::string>(pack(std::string_view("a\0b", 3))) == std::string("a\0b", 3));
}

TEST_CASE("text in a vector or an optional unpacks as strings") {
  using Texts = std::vector<std::string>;
  using Optional = std::optional<std::string>;
  CHECK(unpack<Texts>(pack(std::vector{long_text, ""})) == Texts{long_text, ""});
  CHECK(unpack<Texts>(pack(std::vector<std::string_view>{long_text})) == Texts{long_text});
  CHECK(unpack<Optional>(pack(std::optional{long_text})) == long_text);
  CHECK_FALSE(unpack<Optional>(pack(std::optional<std::string_view>{})));
}

TEST_CASE("text that a trivially copyable struct names unpacks as a string") {
  static_assert(std::is_trivially_copyable_v<Note<Note<std::optional<const char*>>>>);
  const auto flat = unpack<Note<std::string>>(pack(Note<std::string_view>{1, long_text}));
  CHECK(flat.number == 1);
  CHECK(flat.text == long_text);
  const auto nested = unpack<Note<Note<std::optional<std::string>>>>(
      pack(Note<Note<std::optional<const char*>>>{1, {2, long_text}}));
  CHECK(nested.text.number == 2);
  CHECK(nested.text.text == long_text);
}

TEST_CASE("a char array that is a member keeps all of its bytes") {
  const Identity sent{{'a', 0, 'b', 0, 0, 'c'}, long_text};
  const auto received = unpack<Identity>(pack(sent));
  CHECK(std::memcmp(received.bytes, sent.bytes, sizeof sent.bytes) == 0);
  CHECK(received.name == long_text);
}

TEST_CASE("a char array that is a whole message unpacks as text or as its bytes") {
  const char buffer[4] = {'a', 0, 'b', 'c'};
  CHECK(unpack<std::string>(pack(buffer)) == "a");
  CHECK(unpack<std::array<char, 4>>(pack(buffer)) == std::array<char, 4>{'a', 0, 'b', 'c'});
  CHECK_THROWS(unpack<std::array<char, 5>>(pack(buffer)));
  const char unterminated[2] = {'a', 'b'};
  CHECK(unpack<std::string>(pack(unterminated)) == "ab");
}

TEST_CASE("a message that starts as a char array does is not taken for one") {
  const std::array<std::size_t, 2> sent{probehost::packing::char_array_header(8), 5};
  CHECK(unpack<std::array<std::size_t, 2>>(pack(sent)) == sent);
}

TEST_CASE("a trivially copyable struct without text keeps the members that it does not name") {
  CHECK(unpack<PartlyNamed>(pack(PartlyNamed{1, 2})).unnamed == 2);
}

TEST_CASE("an address is found wherever a message's bytes would hold one") {
  CHECK(holds_address<void*>());
  CHECK(holds_address<void (*)()>());
  CHECK(holds_address<const char* [2]>());
  CHECK(holds_address<std::array<std::string_view, 2>>());
  CHECK(holds_address<std::span<int>>());
  CHECK(holds_address<std::wstring_view>());
  CHECK(holds_address<Note<int*>>());
  CHECK(holds_address<Unnamed<const char*>>());
  CHECK(holds_address<Unnamed<std::string_view>>());
  CHECK(holds_address<Unnamed<std::optional<std::string_view>>>());
  CHECK(holds_address<Unnamed<Unnamed<int* [3]>>>());
}

TEST_CASE("plain data is not taken for an address") {
  CHECK_FALSE(holds_address<std::uintptr_t>());
  CHECK_FALSE(holds_address<std::array<char, 65536>>());
  CHECK_FALSE(holds_address<Note<bool>>());
  CHECK_FALSE(holds_address<Unnamed<std::optional<int>>>());
  CHECK_FALSE(holds_address<Unnamed<Unnamed<double[3]>>>());
}

}  // namespace test
// NOLINTEND(modernize-avoid-c-arrays)
