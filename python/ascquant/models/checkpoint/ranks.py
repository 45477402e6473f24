"""The processes that torchrun starts, or this one alone."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, NamedTuple

import torch.distributed as dist

from .folder import CheckpointError

# A rank may wait for hours for a slower one. One that fails closes its sockets, which ends the wait at once.
PATIENCE = timedelta(days=7)


class Ranks(NamedTuple):
    own: int = 0
    total: int = 1
    local: int = 0
    group: Any = None

    def gather(self, value: Any) -> list[Any]:
        """Waits for every rank's value."""
        values = [value] * self.total
        if self.total > 1:
            try:
                dist.all_gather_object(values, value, self.group)
            except RuntimeError as error:
                raise CheckpointError(f"rank {self.own} stops, because another rank has failed") from error
        return values


@contextmanager
def joined() -> Iterator[Ranks]:
    # A cluster may set WORLD_SIZE in every shell. LOCAL_RANK comes from the launcher.
    if "LOCAL_RANK" not in os.environ or os.environ.get("WORLD_SIZE", "1") == "1":
        yield Ranks()
        return
    try:
        dist.init_process_group("gloo")
        group = dist.new_group(timeout=PATIENCE)
    except (RuntimeError, ValueError) as error:
        raise CheckpointError(f"cannot reach the other ranks: {error}") from error
    try:
        yield Ranks(dist.get_rank(), dist.get_world_size(), int(os.environ["LOCAL_RANK"]), group)
    finally:
        dist.destroy_process_group()
