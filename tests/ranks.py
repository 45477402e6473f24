"""Two gloo processes on loopback. Each runs a test file as a script, which calls `as_rank`."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist

from helpers import python


def run_ranks(script, folder):
    """What each rank's job returned."""
    environment = {"GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": os.pathsep.join(sys.path), "WORLD_SIZE": "2"}
    with ThreadPoolExecutor() as pool:
        runs = pool.map(lambda rank: python(script, folder, RANK=rank, LOCAL_RANK=rank, **environment), "01")
    for run in runs:
        assert run.returncode == 0, run.stderr
    return [torch.load(folder / f"{rank}.pt", weights_only=False) for rank in range(2)]


def as_rank(job):
    """Calls `job(rank, folder)` in the process group."""
    rank, folder = int(os.environ["RANK"]), Path(sys.argv[1])
    dist.init_process_group("gloo", (folder / "store").as_uri(), timedelta(minutes=5), world_size=2, rank=rank)
    torch.save(job(rank, folder), folder / f"{rank}.pt")
    dist.destroy_process_group()
