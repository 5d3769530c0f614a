// Draft: lets two probes that hold the same lock overlap, while neither would disturb the other.
//
// The first probe allows it for a part of its work. The host may then start one waiting probe
// early, if that probe's plugin returns anything but NULL for this id from its own `get_extension`.
// Every other probe that holds the lock waits for both.
#ifndef PROBEHOST_DRAFT_OVERLAP_H
#define PROBEHOST_DRAFT_OVERLAP_H

#ifndef PROBEHOST_USE_DRAFTS
#error "Drafts may change in any release. Define PROBEHOST_USE_DRAFTS to use them."
#endif

#include <probehost/abi.h>

#define PROBEHOST_EXT_OVERLAP "probehost.overlap/0"

// All calls are [run-thread]. A sub-worker, and a probe under --foreground, get no such table.
typedef struct probehost_overlap {  // NOLINT(modernize-use-using)
  uint32_t size;
  // Lets one probe start early. `note` tells it what this probe is using, and must not be empty.
  void (*allow)(const probehost_host_t* host, const char* note);
  // The other probe's note, if this probe was started early. Otherwise it is empty.
  const char* (*note)(const probehost_host_t* host);
  // Ends the overlap, as before a rerun that must not be disturbed. It returns when the other probe
  // has finished, or is waiting in this call. The wait does not count towards this probe's timeout.
  void (*end)(const probehost_host_t* host);
} probehost_overlap_t;

#endif
