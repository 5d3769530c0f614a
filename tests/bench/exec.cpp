// What `probehost exec` costs a job.
#include <format>

#include "bench/measure.hpp"

namespace test {

TEST_CASE("a job under exec", "[exec]") {
  const auto launch = [](const std::string& command) {
    return Launch{.argv = {"sh", "-c", command, installed("bin/probehost")}};
  };
  const auto empty = alternate({{"a job that does nothing", launch("exec true")},
                                {"the same under exec", launch(R"(exec "$0" exec -- true)")}});
  at_most("added, in ms", 1000 * (empty[1].seconds - empty[0].seconds), 20);
  for (const int gigabytes : {1, 4}) {
    const Cost cost =
        alternate({{cat(gigabytes, " GB of lines into a pipe"),
                    launch(cat(R"("$0" exec -- sh -c 'yes step 1, loss 0.5 | head -c )", gigabytes,
                               "000000000' | cat >/dev/null"))}})
            .front();
    at_least("in MB/s", 1000 * gigabytes / cost.seconds, 500);
    at_most("the largest process, in MB", cost.megabytes, 32);
  }
}

}  // namespace test
