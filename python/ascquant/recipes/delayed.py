"""Delayed scaling: one pass over x, with scales from earlier steps."""

from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor

from .._core import dtypes
from .._core.call import whole_number
from .._core.groups import MAX_GROUPS
from ..ops.scale_from_amax import MAX_MARGIN, read_target
from .batch import Batch
from .quantize import INTEGERS, Quantized, check_if_readable, format_name, quantize, under_torch_func
from .scaling import AmaxScaling, StoredScaling, TrainingLayer
from .sharding import largest_of_ranks
from .state import also_tensor

MAX_STEPS = 2**20
# The options share the entry `dst_type`, which in version 1 is a GE code. Checkpoint loaders compare names and shapes
# before a module sees anything, so with an entry of their own, version 1 would not load. These are their bits, from 0.
FIELDS = {"format": 3, "power_of_two": 1, "margin": 7, "warmup": 21, "target": 31}
SAVED_FORMATS = ("float8_e4m3fn", "float8_e5m2", "hifloat8", "int8", "int4")
NO_TARGET = 2**31 - 1


def _pack(**fields: int) -> int:
    packed = 0
    for name, bits in reversed(FIELDS.items()):
        packed = packed << bits | fields[name]
    return packed


def _unpack(packed: int) -> dict[str, int]:
    fields = {}
    for name, bits in FIELDS.items():
        packed, fields[name] = divmod(packed, 1 << bits)
    return fields


class _Step(NamedTuple):
    """All that decides a batch's scales. No call changes it, so recomputing one gives the same bits."""

    scale: Tensor
    is_new: Tensor | None  # during the warm-up, the experts with no history


def in_backward() -> bool:
    """The test that torch's own ModuleTracker makes."""
    return torch._C._current_graph_task_id() != -1


class _Record(torch.autograd.Function):
    """torch.func lets nothing write to a module's tensors, but runs this outside its transforms."""

    @staticmethod
    def forward(state: Tensor, amax: Tensor) -> None:
        state.copy_(torch.maximum(state, amax))

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: None) -> None:
        pass

    @staticmethod
    def vmap(info: Any, dims: tuple[int | None, ...], state: Tensor, amax: Tensor) -> tuple[None, None]:
        if dims[1] is not None:
            amax = amax.amax(dims[1]) if dims[0] is None else amax.movedim(dims[1], 0)
        _Record.apply(state if dims[0] is None else state.movedim(dims[0], 0), amax)  # type: ignore[no-untyped-call]
        return None, None


class DelayedScaling(AmaxScaling, StoredScaling):
    """Scales each expert by its largest amax in earlier steps. Call `update_scales` once a step.

    In training mode a call also records amax, as a maximum, so repeating the call changes nothing.

    Args:
        groups: the number of experts.
        dst_type: float8_e4m3fn, float8_e5m2, hifloat8, int8 or int4.
        history: how many steps count. For each expert, those are the last that gave it a finite amax above zero.
        warmup: for this many steps, an expert with no history takes its scale from the batch at hand, which costs a
            second pass. An expert that never gets tokens would otherwise keep that cost for good.
        target, margin, power_of_two: as in `scale_from_amax`.

    Attributes:
        scale: float32 [groups], for the step in progress.
        amax: float32 [groups], the largest magnitudes since the last update.
        amax_history: float32 [history, groups], newest first.
        steps: the number of updates.
        target, margin, power_of_two, warmup: as given or loaded. A change takes effect at the next update.
    """

    _NUMBERS = ("dst_type", "steps")
    _EXPERT_DIMS: ClassVar[dict[str, int]] = {"amax_history": 1}
    _SHOWN = ("groups", "history", "warmup", *AmaxScaling._SHOWN)

    def __init__(
        self,
        groups: int,
        dst_type: object,
        *,
        history: int = 1024,
        warmup: int = 8,
        target: float | None = None,
        margin: int = 0,
        power_of_two: bool = False,
    ) -> None:
        super().__init__()
        groups, history = whole_number("groups", groups, MAX_GROUPS), whole_number("history", history, MAX_STEPS)
        self._format, self.warmup = format_name(dst_type), whole_number("warmup", warmup, MAX_STEPS, least=0)
        self._set_options(target, margin, power_of_two)
        self._warming_up = self.warmup > 0
        self.scale = self._state("scale", (groups,), torch.float32, fill=1)
        self.amax = self._state("amax", (groups,), torch.float32)
        self.amax_history = self._state("amax_history", (history, groups), torch.float32)
        self._begin(0)

    @property
    def steps(self) -> int:
        return also_tensor(self._steps, self, "steps")

    @property
    def history(self) -> int:
        return len(self.amax_history)

    def reset_parameters(self) -> None:
        super().reset_parameters()
        self._begin(0)

    def _numbers(self) -> dict[str, int]:
        target = read_target(self.target)
        options = _pack(
            format=SAVED_FORMATS.index(self._format),
            power_of_two=bool(self.power_of_two),
            margin=whole_number("margin", self.margin, MAX_MARGIN, least=0),
            warmup=whole_number("warmup", self.warmup, MAX_STEPS, least=0),
            target=NO_TARGET if target is None else int(np.float32(target).view(np.int32)),
        )
        return {"dst_type": options, "steps": self._steps}

    def _options_in(self, packed: int) -> tuple[int, dict[str, Any]]:
        """The GE code and the options. A target is never 0, so without one this is version 1, which has no options."""
        fields = _unpack(packed)
        if fields["target"] == 0 or fields["format"] >= len(SAVED_FORMATS):
            return packed, {}
        code, bits = dtypes.BY_NAME[SAVED_FORMATS[fields.pop("format")]].code, np.int32(fields["target"])
        target = None if bits == NO_TARGET else read_target(bits.view(np.float32))
        return code, fields | {"target": target, "power_of_two": bool(fields["power_of_two"])}

    def _check(self, saved: dict[str, Tensor]) -> None:
        code, _ = self._options_in(int(saved["dst_type"]))
        super()._check(saved | {"dst_type": torch.tensor(code, device="cpu")})
        whole_number("steps", int(saved["steps"]), 2**63 - 1, least=0)
        if not (history := saved["amax_history"]).is_meta and not ((history >= 0) & (history < torch.inf)).all():
            raise ValueError("its amax_history has a value that is negative or not finite")

    def _restore(self, numbers: dict[str, int]) -> None:
        vars(self).update(self._options_in(numbers["dst_type"])[1])
        self._begin(numbers["steps"])

    def _put(self, name: str, tensor: Tensor) -> Tensor:
        if name == "scale":
            # A graph reads this and not `_warming_up`, so that one graph serves during the warm-up and after it.
            with torch.inference_mode(False):
                self._warming_flag = torch.full((), self._warming_up, device=tensor.device)
        return super()._put(name, tensor)

    def _begin(self, step: int) -> None:
        if self._warming_up != (step < self.warmup):
            self._warming_flag.fill_(step < self.warmup)
        self._steps, self._warming_up, self._ran_forward = step, step < self.warmup, False
        self._superseded: _Step | None = None  # that of the last forward, if an update has come since

    def _step(self) -> _Step:
        may_be_warming = torch.compiler.is_compiling() or self._warming_up
        return _Step(self.scale, (self.amax_history[0] == 0) & self._warming_flag if may_be_warming else None)

    def _recomputed_step(self) -> _Step | None:
        """The step that this call belongs to, if it repeats a forward from before the last update."""
        if torch.compiler.is_compiling():
            return None
        if in_backward():
            return self._superseded
        if self.training or torch.is_grad_enabled():
            self._ran_forward, self._superseded = True, None
        return None

    def _quantize(self, batch: Batch) -> Quantized:
        batch.require_fit("DelayedScaling", check_if_readable(self.scale))
        earlier = self._recomputed_step()
        scale, is_new = earlier or self._step()
        amax = batch.amax() if self._format in INTEGERS else None
        if is_new is not None:
            # Once no expert is new, all the rows are padding, and this pass reads none of them.
            needed = Batch(batch.x, batch.group_list * is_new.any(), batch.list_type, True)
            scale = torch.where(is_new, self._scale_for(needed.amax() if amax is None else amax, scale), scale)
        quantized = quantize(batch, scale, self._format, amax)
        if self.training and earlier is None:
            (_Record.apply if under_torch_func() else _Record.forward)(self.amax, quantized.amax)
        return quantized

    def _update(self, amax: Tensor) -> None:
        superseded = self._step()._replace(scale=self.scale.clone()) if self._ran_forward else None
        # An idle expert would otherwise forget its range, and one overflow would stay for the whole history.
        usable = (amax > 0) & (amax < torch.inf)
        history = self.amax_history
        history.copy_(torch.where(usable, torch.cat([amax[None], history[:-1]]), history))
        largest = history.max(0).values
        # The widest range of the others is a better guess than a scale of 1 for an expert that has had no tokens.
        widest = largest.max() if len(largest) else largest  # a rank may hold no experts
        self.scale.copy_(self._scale_for(torch.where(largest > 0, largest, widest), self.scale))
        self.amax.zero_()
        self._begin(self._steps + 1)
        self._superseded = superseded


def update_scales(model: torch.nn.Module, group: "dist.ProcessGroup | None" = None) -> Tensor:
    """Ends a step for every DelayedScaling in the model: amax joins the history, which gives the next scales.

    Args:
        model: any module, or a DelayedScaling itself.
        group: ranks that hold replicas of the same experts. Each must call this, even if it had no tokens. They share
            one all-reduce, and end with the same scales. None means no communication.

    Returns:
        The step's amax over all ranks, float32, for one module after another. It keeps any NaN or inf.
    """
    if not isinstance(model, torch.nn.Module):
        raise TypeError(f"model is a {type(model).__name__}; it must be a torch module, such as a ModuleList")
    modules = [module for module in model.modules() if isinstance(module, DelayedScaling)]
    if not modules:
        if any(isinstance(module, TrainingLayer) for module in model.modules()):
            return torch.zeros(0, dtype=torch.float32)
        raise ValueError(f"the {type(model).__name__} holds no DelayedScaling, so there is nothing to update")
    if len(devices := sorted({str(module.amax.device) for module in modules})) > 1:
        raise ValueError(f"the modules are on {' and '.join(devices)}; update each device's part by itself")
    flat = largest_of_ranks([module.amax for module in modules], group)
    for module, amax in zip(modules, flat.split([len(module.amax) for module in modules]), strict=True):
        module._update(amax)
    return flat
