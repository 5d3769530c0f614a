// The sub-worker that keeps one GPU busy, and checks each batch while the next one runs.
#include <lab/each.hpp>
#include <set>
#include <tuple>

#include "launcher.hpp"
#include "vote.hpp"

namespace probehost::compute {
namespace {

/// A path's first round is short on any GPU. It shows how many steps fill the later ones.
constexpr Word first_steps = 16;
constexpr double most_steps = 1e6;

constexpr int short_check_batches = 2;
constexpr double short_round_seconds = 0.0045;
/// In a burn, each round of another path follows one of the main path, which draws the most power.
constexpr double main_round_seconds = 0.008;
constexpr double other_round_seconds = 0.003;
/// The paths without tensor cores draw far less. Longer rounds of them would make the power swing.
constexpr double light_round_seconds = 0.001;
constexpr int pairs_in_a_batch = 4;

constexpr int replays = 8;
constexpr Millis report_interval = 250;
/// A batch takes a twentieth of a second, so the GPU was idle for nearly all of a wait this long.
constexpr Millis least_pause = 2'000;

/// Operations over the time that they took.
struct Pace {
  double operations = 0;
  double seconds = 0;

  void add(const Pace& more) {
    operations += more.operations;
    seconds += more.seconds;
  }
  [[nodiscard]] double teraflops() const { return seconds > 0 ? operations / seconds / 1e12 : 0; }
};

struct PathState {
  std::uint64_t launched = 0;
  double seconds_per_step = 0;
  Pace pace{};
  std::set<Word> sms{};
};

/// A burn mostly runs the path that ranks highest. The tensor cores draw the most power.
auto rank_as_load(Path path) {
  return std::tuple(path == Path::bf16, path == Path::fp16, uses_tensor_cores(path),
                    path == Path::fp32);
}

class Loader {
 public:
  Loader(const Probe& probe, const Parent& parent, const Device& device, const Request& request,
         Load& load)
      : m_probe(probe),
        m_parent(parent),
        m_request(request),
        m_load(load),
        m_launcher(device, request),
        m_states(m_launcher.kernels().size()) {
    load.seed = request.seed;
    load.sms = m_launcher.sms();
    load.not_covered = m_launcher.not_covered();
    for (const Kernel& kernel : m_launcher.kernels()) load.paths.push_back({.path = kernel.path});
    if (load.paths.empty()) return;
    const auto main = std::ranges::max_element(
        load.paths, {}, [](const PathTotals& totals) { return rank_as_load(totals.path); });
    m_main = static_cast<std::size_t>(main - load.paths.begin());
    load.main_path = load.paths[m_main].path;
  }

  void run() {
    if (m_states.empty()) return;
    m_started = now();
    // One at a time, so that an error or a hang on one path loses nothing of those before it.
    for (const Round& round : each_path(0)) {
      renew_limit(cat("run the first round of ", name_of(m_load.paths[round.kernel].path)));
      m_launcher.launch({round});
      check({round}, m_launcher.collect({round}));
      m_parent.send(m_load);
    }
    report();

    Batch done;
    std::vector<Answer> answers;
    while (true) {
      Batch running = next_batch();
      m_launcher.launch(running);
      check(done, answers);
      if (running.empty() && m_to_replay.empty()) break;
      const bool has_news = !m_to_replay.empty() || (!done.empty() && done.front().is_replay);
      if (has_news || now() >= m_reported + report_interval) report();
      answers = m_launcher.collect(running);
      done = std::move(running);
    }
  }

 private:
  Round new_round(std::size_t kernel, double seconds) {
    PathState& state = m_states[kernel];
    const Path path = m_launcher.kernels()[kernel].path;
    const std::uint64_t number = state.launched++;
    const auto seed = scramble(m_request.seed + (number * path_count) + std::to_underlying(path));
    Round round{.kernel = kernel, .work = draw_work(path, seed, m_launcher.shared_words())};
    round.work.number = number;
    round.work.steps =
        state.seconds_per_step > 0
            ? static_cast<Word>(std::clamp(seconds / state.seconds_per_step, 1.0, most_steps))
            : first_steps;
    return round;
  }

  Batch each_path(double seconds) {
    Batch batch;
    for (std::size_t i = 0; i < m_states.size(); ++i) batch.push_back(new_round(i, seconds));
    return batch;
  }

  /// Empty at the end. Replays come first, and are run even when the time is up.
  Batch next_batch() {
    Batch batch;
    if (!m_to_replay.empty()) {
      batch.assign(replays, m_to_replay.back());
      m_to_replay.pop_back();
      for (Round& round : batch) {
        round.is_replay = true;
        round.work.number = m_states[round.kernel].launched++;
      }
    } else if (m_short_batches < short_check_batches) {
      // A burn starts with the short check too, so that even the shortest covers every path.
      ++m_short_batches;
      batch = each_path(short_round_seconds);
    } else if (now() < m_started + m_request.duration) {
      for (int pair = 0; pair < pairs_in_a_batch; ++pair) {
        batch.push_back(new_round(m_main, main_round_seconds));
        m_other = (m_other + 1) % m_states.size();
        if (m_other == m_main) m_other = (m_other + 1) % m_states.size();
        const bool is_light =
            uses_tensor_cores(m_load.main_path) && !uses_tensor_cores(m_load.paths[m_other].path);
        batch.push_back(new_round(m_other, is_light ? light_round_seconds : other_round_seconds));
      }
    }
    return batch;
  }

  void check(const Batch& batch, std::span<const Answer> answers) {
    const Millis since_last = now() - m_started - m_load.elapsed - m_load.paused;
    (since_last >= least_pause ? m_load.paused : m_load.elapsed) += since_last;
    for (const Round& round : batch) {
      const auto own = answers.first(m_launcher.sms());
      answers = answers.subspan(own.size());
      const std::uint64_t known = known_answer(m_launcher.kernels()[round.kernel], round.work);
      note(round, find_mismatches(own, round.work, known));
      count(round, own);
    }
  }

  void note(const Round& round, const std::vector<Mismatch>& mismatches) {
    const Path path = m_launcher.kernels()[round.kernel].path;
    for (WrongResult& wrong : m_load.wrong) {
      if (round.is_replay && wrong.seed == round.work.seed) ++wrong.replays;
    }
    bool is_new = false;
    for (const Mismatch& mismatch : mismatches) {
      const auto seen = std::ranges::find_if(m_load.wrong, [&](const WrongResult& wrong) {
        return wrong.path == path && wrong.mismatch.fault == mismatch.fault &&
               wrong.mismatch.sm == mismatch.sm;
      });
      if (seen != m_load.wrong.end() && round.is_replay && seen->seed == round.work.seed) {
        ++seen->wrong_replays;
      } else if (seen != m_load.wrong.end()) {
        ++seen->rounds;
      } else if (m_load.wrong.size() < most_wrong_results) {
        is_new = true;
        m_load.wrong.push_back({.mismatch = mismatch,
                                .path = path,
                                .seed = round.work.seed,
                                .steps = round.work.steps,
                                .after = m_load.elapsed});
      } else {
        m_load.more_wrong = true;
      }
    }
    if (is_new && !round.is_replay) m_to_replay.push_back(round);
  }

  /// Adds a round to the coverage and the rate of its path.
  void count(const Round& round, std::span<const Answer> answers) {
    PathState& state = m_states[round.kernel];
    std::uint64_t first = ~std::uint64_t{0};
    std::uint64_t last = 0;
    std::uint64_t quickest = first;
    for (const Answer& answer : answers) {
      if (!belongs_to(answer, round.work)) continue;
      if (answer.sm == answer.last_sm) state.sms.insert(answer.sm);
      first = std::min(first, answer.started_ns);
      last = std::max(last, answer.ended_ns);
      quickest = std::min(quickest, answer.ended_ns - answer.started_ns);
    }
    PathTotals& totals = m_load.paths[round.kernel];
    ++totals.rounds;
    totals.sms_reached = state.sms.size();
    if (last <= first) return;

    const double steps = round.work.steps + 1;
    // Another process's turn on the GPU may stretch a round, but seldom all of its blocks.
    state.seconds_per_step =
        static_cast<double>(std::max<std::uint64_t>(quickest, 1000)) / 1e9 / steps;
    if (round.work.number == 0) return;
    const Pace pace{
        .operations = operations_in_a_step(m_launcher.kernels()[round.kernel], round.work) * steps *
                      m_launcher.sms(),
        .seconds = static_cast<double>(last - first) / 1e9};
    state.pace.add(pace);
    if (round.kernel == m_main) m_recent.add(pace);
    totals.rate =
        m_request.duration > 0 ? state.pace.teraflops() : std::max(totals.rate, pace.teraflops());
  }

  void report() {
    m_load.recent_rate = std::exchange(m_recent, {}).teraflops();
    m_parent.send(m_load);
    m_reported = now();
    renew_limit("run the kernels");
  }

  void renew_limit(const std::string& step) const {
    m_probe.step({.name = step, .limit = m_request.stall_limit + report_interval});
  }

  const Probe& m_probe;
  const Parent& m_parent;
  const Request& m_request;
  Load& m_load;
  Launcher m_launcher;
  /// By kernel, as Load::paths is.
  std::vector<PathState> m_states;
  std::size_t m_main = 0;
  std::size_t m_other = 0;
  int m_short_batches = 0;
  std::vector<Round> m_to_replay;
  Pace m_recent;
  Millis m_started = 0;
  Millis m_reported = 0;
};

}  // namespace

void load_role(const Probe& probe) {
  const Parent parent = lab::begin(probe);
  auto request = parent.receive<Request>();
  Load load;
  // These outlive a failure, since giving them back may block.
  std::optional<Device> device;
  std::optional<Loader> loader;
  load.result = lab::result_of(attempt([&] {
    probe.step({.name = "make a context and load the kernels", .limit = request.start_limit});
    const Api cuda = open_cuda();
    cuda.call(GPU_FN(cuInit), 0U);
    loader.emplace(probe, parent, device.emplace(cuda, request.pci), request, load);
    if (request.duration > 0) {
      probe.step("wait for the other GPUs");
      parent.send(load);
      request.duration = parent.receive<Begin>().duration;
    }
    loader->run();
  }));
  load.recent_rate = 0;
  parent.send(load);
  leave();
}

}  // namespace probehost::compute
