"""How experts are divided among ranks. DTensor is imported only where it is in use, since that takes a second."""

from typing import TYPE_CHECKING, Any, NamedTuple

import torch
import torch.distributed as dist
from torch import Tensor

if TYPE_CHECKING:
    from torch.distributed.device_mesh import DeviceMesh


def is_distributed(value: object) -> bool:
    return isinstance(value, Tensor) and hasattr(value, "device_mesh")


def local_experts(weight: Any) -> Tensor:
    """This rank's experts of a DTensor, with a gradient."""
    if not all(each.is_replicate() or each.is_shard(0) for each in weight.placements):
        raise ValueError(f"weight has the placements {weight.placements}; it may only be sharded by expert, Shard(0)")
    local: Tensor = weight.to_local()
    return local


class Sharding(NamedTuple):
    mesh: "DeviceMesh"
    divides: tuple[bool, ...]  # for each dimension of the mesh, whether its ranks hold different experts
    experts: int  # on all ranks together
    dim: int  # the dimension of the tensor that counts them

    @classmethod
    def of(cls, tensor: Any, dim: int) -> "Sharding":
        """That of a DTensor. FSDP's strided shards are gathered before each call, so they divide no experts."""
        from torch.distributed.tensor import Shard

        divides = tuple(type(each) is Shard and each.dim == dim for each in tensor.placements)
        return cls(tensor.device_mesh, divides, tensor.shape[dim], dim)

    def _placements(self) -> list[Any]:
        from torch.distributed.tensor import Replicate, Shard

        return [Shard(self.dim) if divides else Replicate() for divides in self.divides]

    def own_experts(self) -> int:
        return self.part(torch.empty([self.experts] * (self.dim + 1), device="meta")).shape[self.dim]

    def whole(self, part: Tensor) -> Tensor:
        """A DTensor over this rank's memory."""
        from torch.distributed.tensor import DTensor

        like = torch.empty(*part.shape[: self.dim], self.experts, *part.shape[self.dim + 1 :], device="meta")
        return DTensor.from_local(part, self.mesh, self._placements(), shape=like.shape, stride=like.stride())

    def part(self, value: Any) -> Tensor:
        """This rank's experts, from a DTensor or a tensor of all the experts. Any other tensor is returned as it is."""
        from torch.distributed.tensor import distribute_tensor

        if is_distributed(value) and self != Sharding.of(value, self.dim):
            value = value.full_tensor()
        if not is_distributed(value) and value.shape[self.dim : self.dim + 1] == (self.experts,):
            value = distribute_tensor(value, self.mesh, self._placements(), src_data_rank=None)
        part: Tensor = value.to_local() if is_distributed(value) else value
        return part


def largest_of_ranks(magnitudes: list[Tensor], group: "dist.ProcessGroup | None") -> Tensor:
    """Joins float32 magnitudes into one new flat buffer, and takes each one's maximum over the ranks.

    A float MAX may drop NaN. As integers, magnitudes keep their order, with NaN above inf once its sign is cleared.
    """
    flat = torch.cat([each.flatten() for each in magnitudes])
    if group is None:
        return flat.abs_()  # torchair 2.10.0 cannot convert a view of the bits
    bits = flat.view(torch.int32)
    bits &= torch.full_like(bits, 0x7FFFFFFF)
    dist.all_reduce(bits, dist.ReduceOp.MAX, group)
    return bits.view(torch.float32)
