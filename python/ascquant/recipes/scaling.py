"""Modules that quantize each expert's rows. They differ only in where the scales come from."""

from typing import Any, ClassVar

import torch
from torch import Tensor

from .._core import dtypes
from .._core.call import whole_number
from ..ops.scale_from_amax import MAX_MARGIN, read_target, scale_from_amax
from .batch import Batch, GroupList, take_batch
from .quantize import SMALLEST_SCALE, Quantized, check_if_readable, format_name, quantize, read_scale, require_positive
from .state import Stateful, also_tensor


class TrainingLayer(torch.nn.Module):
    """Its recipe decides whether it has scales to update. One training loop serves every recipe."""


class Scaling(torch.nn.Module):
    _format: str
    _SHOWN: tuple[str, ...] = ()

    @property
    def dst_type(self) -> str:
        return self._format

    def _quantize(self, batch: Batch) -> Quantized:
        raise NotImplementedError

    def forward(
        self, x: Tensor, group_list: GroupList, *, group_list_type: str = "cumsum", padded: bool = False
    ) -> Tensor:
        """`fake_quantize` with this module's scales."""
        return self._quantize(take_batch(x, group_list, group_list_type, padded)).restore(x)

    def quantize(
        self, x: Tensor, group_list: GroupList, *, group_list_type: str = "cumsum", padded: bool = False
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The codes, the scales that multiplied x, and their inverses, which a grouped matmul takes.

        None of them has a gradient, and none changes later, so they can be saved for the backward pass. An expert
        that holds NaN or inf gets NaN for its scale and its inverse.
        """
        quantized = self._quantize(take_batch(x, group_list, group_list_type, padded))
        return quantized.y, *quantized.scale_and_inverse()

    def extra_repr(self) -> str:
        return ", ".join([self._format, *(f"{name}={getattr(self, name)}" for name in self._SHOWN)])

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A module that was pickled with version 1 has other names for some attributes."""
        names = {"dst_type": "_format", "steps": "_steps", "_warmup": "warmup", "_per_channel": "per_channel"}
        state = state.pop("_options", {}) | {names.get(name, name): value for name, value in state.items()}
        super().__setstate__(state)  # type: ignore[no-untyped-call]


class AmaxScaling(Scaling):
    """Takes an amax to a target."""

    _SHOWN: tuple[str, ...] = ("target", "margin", "power_of_two")

    def _set_options(self, target: float | None, margin: int, power_of_two: bool) -> None:
        self.target, self.margin = read_target(target), whole_number("margin", margin, MAX_MARGIN, least=0)
        self.power_of_two = bool(power_of_two)

    def _scale_for(self, amax: Tensor, previous: Tensor | None = None) -> Tensor:
        options: dict[str, Any] = {"target": self.target, "margin": self.margin, "power_of_two": self.power_of_two}
        scale: Tensor = scale_from_amax(amax, self._format, previous=previous, **options)
        return scale.clamp(min=SMALLEST_SCALE)


class StoredScaling(Scaling, Stateful):
    """Keeps its scales."""

    scale: Tensor
    _NUMBERS: ClassVar[tuple[str, ...]] = ("dst_type",)

    @property
    def dst_type(self) -> str:
        return also_tensor(self._format, self, "dst_type")

    @property
    def groups(self) -> int:
        return len(self.scale)

    def _numbers(self) -> dict[str, int]:
        return {"dst_type": dtypes.BY_NAME[self._format].code}

    def _check(self, saved: dict[str, Tensor]) -> None:
        if (code := int(saved["dst_type"])) != dtypes.BY_NAME[self._format].code:
            found = dtypes.BY_CODE[code].name if code in dtypes.BY_CODE else code
            raise ValueError(f"its dst_type is {found}, and this module's is {self._format}")
        require_positive(saved["scale"])


class CurrentScaling(AmaxScaling):
    """Scales each expert by its amax in the batch at hand. It has no state, and reads x twice.

    Args:
        dst_type: float8_e4m3fn, float8_e5m2, hifloat8, int8 or int4.
        per_channel: a scale for each column of each expert, for int8 and int4.
        target, margin, power_of_two: as in `scale_from_amax`.
    """

    _SHOWN = ("per_channel", *AmaxScaling._SHOWN)

    def __init__(
        self,
        dst_type: object,
        *,
        per_channel: bool = False,
        target: float | None = None,
        margin: int = 0,
        power_of_two: bool = False,
    ) -> None:
        super().__init__()
        self._format, self.per_channel = format_name(dst_type, per_channel), per_channel
        self._set_options(target, margin, power_of_two)

    def _quantize(self, batch: Batch) -> Quantized:
        amax = batch.channel_amax() if self.per_channel else batch.amax()
        return quantize(batch, self._scale_for(amax), self._format, amax)


class StaticScaling(StoredScaling):
    """Fixed scales, such as `Calibrator.freeze` gives.

    Args:
        scale: [groups], or for int8 and int4 also [groups, columns]. It multiplies, and is copied to float32.
        dst_type: float8_e4m3fn, float8_e5m2, hifloat8, int8 or int4.
    """

    _SHOWN = ("groups", "per_channel")

    def __init__(self, scale: Tensor, dst_type: object) -> None:
        super().__init__()
        # from_pretrained builds a model on the meta device, with its own dtype as the default.
        if isinstance(scale, Tensor) and (scale.is_meta or scale.dtype in (torch.float16, torch.bfloat16)):
            scale = scale.float()
        self._format = read_scale(scale, dst_type)
        require_positive(scale)
        self._state("scale", (0,), torch.float32, fill=1)
        self.scale = scale.detach().clone(memory_format=torch.contiguous_format)

    @property
    def per_channel(self) -> bool:
        return self.scale.dim() == 2

    def reset_parameters(self) -> None:
        """The scales were given and not learned, so they stay."""

    def _quantize(self, batch: Batch) -> Quantized:
        batch.require_fit("StaticScaling", self.scale)
        return quantize(batch, check_if_readable(self.scale), self._format)
