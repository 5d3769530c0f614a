// Passes a job's output on, and keeps its start and its end.
#pragma once

#include <sys/types.h>

#include <memory>

#include "base/files.hpp"

namespace host {

/// Carries one stream of the job to one of this process's descriptors. A process of its own does
/// the copying, so the job's output still flows if this one is stopped or killed.
class Relay {
 public:
  /// Null if the stream cannot be relayed; the job then writes to `destination` itself.
  static std::unique_ptr<Relay> to(int destination);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  /// What the job writes to: a terminal if the destination is one, and otherwise a pipe.
  [[nodiscard]] int jobs_end() const { return m_jobs_end.get(); }
  void close_jobs_end() { m_jobs_end.reset(); }
  /// Call it when a child has ended. A copying process that was killed is started again.
  void reap();
  void copy_window_size() const;

  void mark_end_of_job();
  /// Whether all that the job wrote before its end has been passed on. A daemon that it left may
  /// write for ever, and is still served.
  [[nodiscard]] bool is_drained() const;
  /// Why some of the output could not be written, or zero. EPIPE is for a reader that has left.
  [[nodiscard]] int write_error() const;
  /// Whole lines from the start and the end of the stream.
  [[nodiscard]] std::string kept() const;

 private:
  struct Shared;

  Relay(int destination, Shared* shared) : m_destination(destination), m_shared(shared) {}
  bool start();
  [[noreturn]] void copy() const;

  int m_destination;
  Shared* m_shared;
  Fd m_source;
  Fd m_jobs_end;
  pid_t m_pid = -1;
  std::uint64_t m_at_end_of_job = 0;
};

/// In a forked helper: takes a name that `pkill probehost` does not match, and closes every
/// descriptor but these, so that it holds no pipe of the job's open.
void become_helper(const char* name, std::initializer_list<int> kept);

}  // namespace host
