// An adapter's Vital Product Data.
#include <catch2/catch_test_macros.hpp>
#include <net/identity.hpp>

namespace probehost::net {

TEST_CASE("an adapter's VPD gives its numbers, and nothing false when it is cut short") {
  using namespace std::string_literals;
  const std::string vpd =
      "\x82\x04\x00"
      "CX-7"
      "\x90\x1a\x00"
      "PN\x06"
      "MCX7  "
      "EC\x02"
      "A7"
      "SN\x06"
      "MT2301"
      "RV\x00"
      "\x78"s;
  CHECK(read_vpd(vpd) == Labels{{"part_number", "MCX7"}, {"serial", "MT2301"}});
  for (std::size_t length = 0; length < vpd.size(); ++length) {
    for (const auto& [name, value] : read_vpd(vpd.substr(0, length)))
      CHECK(value == read_vpd(vpd).at(name));
  }
  CHECK(read_vpd(std::string(512, '\xff')).empty());
}

}  // namespace probehost::net
