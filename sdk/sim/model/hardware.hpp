// The wear, links and heat of one simulated GPU, and faults in its memory and its SMs.
#pragma once

#include "model/keys.hpp"

namespace probehost::sim {

struct Pcie {
  Number generation = 5;
  Number slot_width = 16;
  Number trained_generation = 0;  // zero is `generation`
  Number trained_width = 0;       // zero is `slot_width`
  Number idle_looks = 0;
  Number replays = 0;

  [[nodiscard]] Number generation_now() const {
    return trained_generation > 0 ? trained_generation : generation;
  }
  [[nodiscard]] Number width_now() const { return trained_width > 0 ? trained_width : slot_width; }
  /// Of the bandwidth that it would have, had it trained as it should.
  [[nodiscard]] double share() const {
    return static_cast<double>(width_now() << generation_now()) /
           static_cast<double>(slot_width << generation);
  }

  void keys(auto&& visit) {
    SIM_KEY(generation), SIM_KEY(slot_width), SIM_KEY(trained_generation), SIM_KEY(trained_width);
    SIM_KEY(idle_looks), SIM_KEY(replays);
  }
};

struct Health {
  bool ecc = true;
  Number corrected = 0;
  Number uncorrected = 0;
  Number uncorrected_before = 0;
  Number sram_uncorrected = 0;
  bool sram_over_threshold = false;
  Number repairs = 0;
  bool repair_pending = false;
  bool remap_failed = false;
  bool unrepairable = false;
  Number recovery = 0;
  std::string inforom = "good";
  Number slowdown = 0;
  Number slowdown_looks = 0;
  Number temperature = 32;
  Number nvlink_crc_errors = 0;
  Number nvlink_replays = 0;
  Number nvlink_symbol_errors = 0;
  Number nvlink_ber_exponent = 255;
  Number nvlink_recoveries = 0;
  Number nvlink_failed_recoveries = 0;
  Number nvlinks_asleep = 0;

  void keys(auto&& visit) {
    SIM_KEY(ecc), SIM_KEY(corrected), SIM_KEY(uncorrected), SIM_KEY(uncorrected_before);
    SIM_KEY(sram_uncorrected), SIM_KEY(sram_over_threshold), SIM_KEY(repairs);
    SIM_KEY(repair_pending), SIM_KEY(remap_failed), SIM_KEY(unrepairable), SIM_KEY(recovery);
    SIM_CHOICE(inforom, "good", "corrupt", "none");
    SIM_KEY(slowdown), SIM_KEY(slowdown_looks), SIM_KEY(temperature);
    SIM_KEY(nvlink_crc_errors), SIM_KEY(nvlink_recoveries);
    SIM_KEY(nvlink_replays), SIM_KEY(nvlink_symbol_errors), SIM_KEY(nvlink_ber_exponent);
    SIM_KEY(nvlink_failed_recoveries), SIM_KEY(nvlinks_asleep);
  }
};

/// What a GPU does when compute kernels keep it busy.
struct Load {
  Number sms = 132;
  Number usable_sms = 0;  // zero is all
  Number shared_kib = 227;
  double teraflops = 800;  // of bf16; the other paths are fixed shares of it
  Number watts = 695;
  Number power_limit = 700;
  Number megahertz = 1600;
  Number temperature = 68;
  Number shutdown_temperature = 95;
  Number heating_ms = 1000;
  Number hot_spot = 0;  // how many degrees the hottest sensor is above `temperature`
  bool sensors = true;
  /// The rest applies under a lasting load, once the GPU is this hot.
  Number from_temperature = 0;
  double speed = 1;
  Number slowdown = 0;
  Number brake_ms = 0;
  Number corrected = 0;
  Number uncorrected = 0;
  Strings kernel_log{};

  void keys(auto&& visit) {
    SIM_KEY(sms), SIM_KEY(usable_sms), SIM_KEY(shared_kib), SIM_KEY(teraflops), SIM_KEY(watts);
    SIM_KEY(power_limit), SIM_KEY(megahertz), SIM_KEY(temperature), SIM_KEY(shutdown_temperature);
    SIM_KEY(heating_ms), SIM_KEY(hot_spot), SIM_KEY(sensors), SIM_KEY(from_temperature),
        SIM_KEY(speed);
    SIM_KEY(slowdown), SIM_KEY(brake_ms), SIM_KEY(corrected), SIM_KEY(uncorrected),
        SIM_KEY(kernel_log);
  }
};

/// What some SMs do in a compute kernel.
struct SmFault {
  Numbers gpus{};
  Numbers sms{};
  Strings paths{};
  std::string does = "flips";
  Number code = 719;
  Number from_temperature = 0;
  Number times = 0;

  void keys(auto&& visit) {
    SIM_KEY(gpus), SIM_KEY(sms), SIM_KEY(paths);
    SIM_CHOICE(does, "flips", "miscomputes", "moves", "drops", "error", "hangs");
    SIM_KEY(code), SIM_KEY(from_temperature), SIM_KEY(times);
  }
};

/// What some words of device memory do when a kernel reads them.
struct MemoryFault {
  Numbers gpus{};
  Number at_mib = 0;
  Number words = 1;
  std::string does = "stuck-high";
  Number bit = 0;
  Number onto_mib = 0;
  Number code = 214;

  void keys(auto&& visit) {
    SIM_KEY(gpus), SIM_KEY(at_mib), SIM_KEY(words);
    SIM_CHOICE(does, "stuck-high", "stuck-low", "aliases", "error", "hangs");
    SIM_KEY(bit), SIM_KEY(onto_mib), SIM_KEY(code);
  }
};

}  // namespace probehost::sim
