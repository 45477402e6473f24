"""The way from a public function to its launch, for NumPy arrays and for torch tensors."""

from collections.abc import Callable, Sequence

from .call import Call
from .memory import NUMPY, Array, is_tensor
from .plan import run

Prepare = Callable[..., Call]

# By operator. Importing ascquant.torch fills it.
FOR_TENSORS: dict[str, Callable[[Prepare, Sequence[Array], object], tuple[Array, ...]]] = {}


def enter(name: str, prepare: Prepare, arguments: Sequence[Array], out: object) -> tuple[Array, ...]:
    """`arguments` are those of `prepare`, and the first one's kind decides."""
    if not is_tensor(arguments[0]):
        return run(prepare, NUMPY, arguments, out)
    if name not in FOR_TENSORS:
        from . import torch  # noqa: F401
    return FOR_TENSORS[name](prepare, arguments, out)
