#include "attempt.hpp"

namespace probehost::cuda_init {
namespace {

constexpr std::size_t test_bytes = std::size_t{16} << 20U;
constexpr Millis longest_context_wait = 30'000;

struct Request {
  Change change;
  Millis limit = 0;
  PROBEHOST_FIELDS(change, limit)
};

std::string unversioned_stub(const Api& cuda) {
  const Api other = open_cuda("libcuda.so");
  int version = 0;
  const bool is_stub =
      other && other.path() != cuda.path() &&
      (contains(other.path(), "/stubs/") ||
       other.status(GPU_FN(cuDriverGetVersion), &version) == CUDA_ERROR_STUB_LIBRARY);
  return is_stub ? other.path() : "";
}

Start start_cuda(const Api& cuda) {
  const Millis began = now();
  Start start{.library = cuda.path(), .load_error = cuda.load_error()};
  start.failure = attempt([&] {
    cuda.call(GPU_FN(cuInit), 0U);
    start.gpus = list_cuda_gpus(cuda);
  });
  start.duration = now() - began;
  (void)cuda.status(GPU_FN(cuDriverGetVersion), &start.cuda_version);
  if (!start.failure) start.unversioned_stub = unversioned_stub(cuda);
  return start;
}

GpuTest test_gpu(const Probe& probe, const Api& cuda, const std::string& pci, Millis limit,
                 std::vector<Device>& held) {
  GpuTest test{.pci = pci};
  test.failure = attempt([&] {
    probe.step({.name = "make a context", .limit = limit});
    const Millis began = now();
    const Device& device = held.emplace_back(cuda, pci);
    test.context_time = now() - began;

    probe.step({.name = "run a kernel", .limit = limit});
    const Buffer buffer = device.allocate(test_bytes);
    const Pattern pattern = fresh_pattern();
    device.fill(buffer.all(), pattern);
    test.check = device.verify(buffer.all(), pattern);

    if (const std::string file = probe.param("module").text(); !file.empty()) {
      probe.step("load the application's module");
      CUmodule module = nullptr;
      test.module = cuda.try_call(GPU_FN(cuModuleLoad), &module, file.c_str());
    }
  });
  return test;
}

}  // namespace

std::string GpuTest::text() const {
  if (!abrupt.empty()) return "the process " + abrupt;
  return failure ? failure.text() : "after a kernel filled a buffer, " + check.text();
}

std::string Attempt::text() const {
  if (abrupt) return "the process " + abrupt->text();
  if (!start.load_error.empty()) return start.load_error;
  if (start.failure) return start.failure.text();
  return good() ? "CUDA works" : tests.back().text();
}

Trial::Trial(const Probe& probe, const Change& change, Millis limit) : m_team(probe) {
  m_team.send(m_team.spawn({.role = "start", .env = change.env}), Request{change, limit});
}

const Attempt& Trial::await_start() {
  const Event event = m_team.next().value_or(Event{.ending = Ending{}});
  if (event.ending) {
    event.ending->rethrow_if_killed();
    m_attempt.abrupt = event.ending;
  } else {
    m_attempt.start = event.as<Start>();
  }
  return m_attempt;
}

Attempt Trial::test(const Strings& addresses) {
  if (!m_attempt.started() || addresses.empty()) return m_attempt;
  m_team.send(0, addresses);
  auto& tests = m_attempt.tests;
  while (const auto event = m_team.next()) {
    if (!event->ending) {
      tests.push_back(event->as<GpuTest>());
      if (tests.size() == addresses.size() && m_attempt.good()) break;
    } else if (m_attempt.good() && tests.size() < addresses.size()) {
      event->ending->rethrow_if_killed();
      tests.push_back({.pci = addresses[tests.size()],
                       .abrupt = event->ending->text(),
                       .hung = event->ending->hung()});
    }
  }
  return m_attempt;
}

void start_role(const Probe& probe) {
  const Parent parent(probe);
  const auto request = parent.receive<Request>();
  for (const auto resource : request.change.lifted) lift_limit(resource);
  probe.step({.name = "cuInit", .limit = request.limit});
  const Api cuda = open_cuda(request.change.library);
  const Start start = start_cuda(cuda);
  probe.step("wait for the list of GPUs");
  parent.send(start);
  if (start.failure) leave();

  // Ending a context is slow, and the driver ends them all at once when the process goes.
  std::vector<Device> held;
  const auto addresses = parent.receive<Strings>();
  held.reserve(addresses.size());
  for (const auto& pci : addresses) {
    const GpuTest test =
        test_gpu(probe, cuda, pci, std::min(request.limit, longest_context_wait), held);
    parent.send(test);
    if (!test.good()) leave();
  }
  probe.step("wait to be ended");
  (void)parent.receive<Strings>();
}

}  // namespace probehost::cuda_init
