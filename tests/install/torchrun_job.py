"""A job for torchrun in which one rank raises or stalls, while the others wait in an all-reduce."""

from __future__ import annotations

import argparse
import threading
from datetime import timedelta

import torch
import torch.distributed as dist

GOOD_STEPS = 3


def load_batch(step: int, fault: str | None) -> torch.Tensor:
    if step == GOOD_STEPS and fault == "raise":
        raise ValueError(f"batch {step} has no labels")
    if step == GOOD_STEPS and fault == "stall":
        threading.Event().wait()
    return torch.ones(16)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fault", choices=["raise", "stall"])
    parser.add_argument("rank", type=int, help="the rank that has the fault")
    arguments = parser.parse_args()

    # Ranks start far apart on a busy machine, so the short timeout applies only once all are up.
    dist.init_process_group("gloo", timeout=timedelta(minutes=5))
    dist.barrier()
    group = dist.new_group(timeout=timedelta(seconds=10))

    fault = arguments.fault if dist.get_rank() == arguments.rank else None
    for step in range(GOOD_STEPS + 1):
        dist.all_reduce(load_batch(step, fault), group=group)
        if dist.get_rank() == 0:
            print(f"step {step} done", flush=True)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
