"""A job to time, and the ways to do it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

from ..._core.memory import Array

EAGER, LOOP, COMPILED = "PyTorch, eager", "PyTorch, eager loop", "torch.compile"
WITH_OUT = " with out="

Job = Callable[[], object]


def as_tensor(array: Array) -> Array:
    """Over the same memory. torch and NumPy share neither bfloat16 nor FP8."""
    torch = import_module("torch")
    return torch.from_numpy(array.view(f"u{array.itemsize}")).view(getattr(torch, array.dtype.name))


def tensors(*arrays: Array) -> list[Array]:
    """Without torch, the arrays themselves."""
    return list(map(as_tensor, arrays) if find_spec("torch") else arrays)


@dataclass
class Benchmark:
    name: str
    bytes_moved: int
    ours: Job
    peers: dict[str, Job] = field(default_factory=dict)
    absent: dict[str, str] = field(default_factory=dict)  # peers that cannot run here, and why
    targets: dict[str, float] = field(default_factory=dict)  # the least speedup over a peer, at the standard shape
    calls: int = 1  # between two looks at the clock
    wait: Job = lambda: None  # for the device to finish

    def beside(
        self, peer: str, target: float | None, job: Callable[..., Any], *arguments: Any, module: str = "torch"
    ) -> "Benchmark":
        """Adds a peer. Its job takes the module that it needs, and then the arguments."""
        if find_spec(module) is None:
            self.absent[peer] = f"{module} is not installed"
            return self
        library = import_module(module)
        self.peers[peer] = partial(
            library.compile(job, fullgraph=True) if peer == COMPILED else job, library, *arguments
        )
        self.targets |= {peer: target} if target else {}
        return self


class NpuBenchmark(NamedTuple):
    name: str
    bytes_each: float  # moved for each element
    ours: Job
    built_in: Job


def torch_function(name: str) -> Callable[..., Array]:
    return lambda torch, *inputs, **options: getattr(torch, name)(*inputs, **options)


def against_torch(
    name: str,
    ours: Callable[..., Array],
    theirs: Callable[..., Array],
    arrays: Sequence[Array],
    target: float | None = 1,
    also_out: bool = False,
) -> Iterator[Benchmark]:
    """Into a fresh result, and if asked into a given one too, which has no target."""
    inputs = tensors(*arrays)
    out = ours(*inputs)
    moved = sum(each.nbytes for each in (*inputs, out))
    yield Benchmark(name, moved, partial(ours, *inputs)).beside(EAGER, target, theirs, *inputs)
    if also_out:
        benchmark = Benchmark(name + WITH_OUT, moved, partial(ours, *inputs, out=out))
        yield benchmark.beside(EAGER, None, partial(theirs, out=out), *inputs)
