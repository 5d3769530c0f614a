// NCCL makes files of up to 34 MB in /dev/shm, and removes each once all ranks have opened it. A
// rank that ends before then would leave them, and the next job in a container would lack the room.
#pragma once

namespace probehost::nccl {

/// Removes those that this process has open. It is safe in a signal handler.
void remove_shm_files();

/// Has them removed if this process is told to end, crashes or calls exit. Earlier signal handlers
/// still run afterwards.
void remove_shm_files_at_end();

}  // namespace probehost::nccl
