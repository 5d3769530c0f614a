#include "log_table.hpp"

namespace probehost::lab {

std::string advice_for(Action action) {
  switch (action) {
    case Action::none: return "Nothing needs doing.";
    case Action::restart:
      return "Restart the application; the GPU needs no reset. Suspect the GPU only if different "
             "applications get this on it.";
    case Action::watch:
      return "Restart the application that met it. If it repeats on one GPU, have the vendor test "
             "that GPU.";
    case Action::inspect:
      return "Jobs may go on. If it repeats, drain the node, and send the vendor the file that "
             "this writes:\n  sudo nvidia-bug-report.sh";
    case Action::stop_peer_traffic:
      return "End the jobs that copy between GPUs, and switch UVM's persistence mode off. Then run "
             "probehost again: the driver withdraws its request, or says what else it needs.";
    case Action::recover_imex:
      return "Recover the IMEX domain: find the nodes that have left it with nvidia-imex-ctl -N, "
             "end the jobs that span it, and restart nvidia-imex on its nodes.";
    case Action::reset:
      return "Drain the node and reset the GPU:\n  sudo nvidia-smi -r -i INDEX\nIf that fails, "
             "reboot. If the error returns, send the vendor the file that this writes:\n  sudo "
             "nvidia-bug-report.sh";
    case Action::reset_fabric:
      return "Drain the node. Reboot it; or stop Fabric Manager, reset all GPUs and NVSwitches, "
             "and start it again. The reset is:\n  sudo nvidia-smi -r\nIf the error returns, the "
             "board needs repair.";
    case Action::reboot:
      return "Drain the node and reboot it. If the error returns, send the vendor the file that "
             "this writes:\n  sudo nvidia-bug-report.sh";
  }
  return {};
}

}  // namespace probehost::lab
