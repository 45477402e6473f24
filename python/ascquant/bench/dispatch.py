"""What a call through torch.ops is compared with."""

from functools import partial
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from ..cases.common.benchmark import Job


class _LastCall(TorchDispatchMode):
    def __torch_dispatch__(self, overload: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if overload.namespace == "ascquant":
            self.schema, self.arguments = str(overload._schema), args
        return overload(*args, **(kwargs or {}))


def through_torch_ops(job: Job) -> tuple[Job, Job]:
    """The operator call that a public function makes, and that of a custom_op with the same schema and arguments.

    The second only allocates its results.
    """
    with _LastCall() as call:  # type: ignore[no-untyped-call]
        results: Any = job()

    def allocate(*_: Any) -> Any:
        return tuple(map(torch.empty_like, results)) if isinstance(results, tuple) else torch.empty_like(results)

    name, _, rest = call.schema.removeprefix("ascquant::").partition("(")
    torch.library.custom_op(f"ascquant_empty::{name}", allocate, mutates_args=(), schema=f"({rest}")
    ours, empty = (getattr(each, name) for each in (torch.ops.ascquant, torch.ops.ascquant_empty))
    return partial(ours, *call.arguments), partial(empty, *call.arguments)
