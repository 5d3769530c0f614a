#include "support/terminal.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <stdexcept>

namespace test {

std::string run_on_terminal(const Strings& argv, Strings env, unsigned short columns,
                            unsigned short rows) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  const winsize size{.ws_row = rows, .ws_col = columns};
  if (terminal < 0 || unlockpt(terminal) != 0 || ioctl(terminal, TIOCSWINSZ, &size) != 0)
    throw std::runtime_error("cannot make a terminal");
  Strings redirected{"sh", "-c", R"(exec "$@" > "$0" 2>&1)", ptsname(terminal)};
  probehost::extend(redirected, argv);
  env.emplace_back("TERM=xterm");
  Process process({redirected, env});

  // Reading fails once the command has opened the other end and closed it again.
  std::string screen;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(terminal, buffer.data(), buffer.size())) > 0;)
    screen.append(buffer.data(), static_cast<std::size_t>(count));
  process.wait();
  close(terminal);
  return screen;
}

}  // namespace test
