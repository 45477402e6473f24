"""What becomes of each of a source's weights. Each step knows its outputs before it has read anything."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import torch
from torch import Tensor

from ...ops._blocks import mx_descale_shape
from ...ops.block_dequant import block_dequant
from ...ops.mx_dequant import mx_dequant
from ..quantized import check_layer
from ..schemes import Scheme
from . import serving
from .folder import CheckpointError, Folder, Spec
from .skeleton import DOWN, GATE_UP, Place, Skeleton, build_model
from .weights import BAND_ELEMENTS, FLOATS, Weight, find_weights, model_dtype, moved

HOST = torch.device("cpu")
SAMPLE_STRIDE = 15  # of the rows whose error is measured; odd, so that interleaved gates and ups both count

Pieces = Iterator[tuple[str, Tensor]]
Errors = dict[str, list[float]]  # for each layer, the sums of the squared errors and of the squared weights


def _not_finite(folder: Folder, weight: Weight) -> CheckpointError:
    tensors = " or ".join(f"{name} in {folder.path / folder.shard_of[name]}" for name in weight.stored)
    return CheckpointError(f"{tensors} holds NaN or inf")


@dataclass(frozen=True)
class Keep:
    """Writes a weight as floats."""

    weight: Weight
    name: str
    dtype: torch.dtype

    def specs(self) -> dict[str, Spec]:
        return {self.name: Spec(self.dtype, self.weight.spec.shape)}

    def run(self, folder: Folder, device: torch.device, errors: Errors) -> Pieces:
        if len(self.weight.stored) == 1:
            pieces = iter(folder.tensor(self.weight.name).reshape(-1).split(BAND_ELEMENTS))
        else:
            pieces = (moved(band, HOST) for _, _, band in self.weight.bands(folder, device, transposed=False))
        for piece in pieces:
            piece = piece.to(self.dtype).contiguous()
            if self.dtype in (*FLOATS, torch.float64) and not self._is_sound(piece):
                raise _not_finite(folder, self.weight)
            yield self.name, piece

    def _is_sound(self, piece: Tensor) -> bool:
        """A sum is the quickest test. Some models keep infinite bounds, but not in a matrix."""
        if piece.sum().isfinite():
            return True
        return bool(piece.isfinite().all() if len(self.weight.spec.shape) > 1 else not piece.isnan().any())


@dataclass(frozen=True)
class Quantize:
    """Writes a weight as codes and descales."""

    weight: Weight
    name: str
    scheme: Scheme
    layer: str
    matrices: tuple[str, ...] = ()  # the names into which it splits each expert of a fused weight
    transposed: bool = False
    interleaved: bool = False

    def names(self, expert: int) -> list[str]:
        return [f"{self.layer}.{expert}.{matrix}.weight" for matrix in self.matrices] or [self.name]

    def _shape(self) -> tuple[int, ...]:
        """Of each output's codes."""
        *experts, rows, columns = self.weight.spec.shape
        outputs, inputs = (columns, rows) if self.transposed else (rows, columns)
        return (outputs // len(self.matrices), inputs) if self.matrices else (*experts, outputs, inputs)

    def specs(self) -> dict[str, Spec]:
        shape = self._shape()
        blocks = prod(mx_descale_shape(shape)[-2:]) if self.scheme.scaling == "mx" else 1
        codes = Spec(getattr(torch, self.scheme.dst_type), shape)
        descales = Spec(getattr(torch, self.scheme.descale_dtype), (*shape[:-1], blocks))
        experts = self.weight.spec.shape[0] if self.matrices else 1
        names = [name for expert in range(experts) for name in self.names(expert)]
        return dict.fromkeys(names, codes) | {f"{name}_scale": descales for name in names}

    def run(self, folder: Folder, device: torch.device, errors: Errors) -> Pieces:
        is_mx, sums = self.scheme.scaling == "mx", errors.setdefault(self.layer, [0.0, 0.0])
        for expert, start, band in self.weight.bands(folder, device, self.transposed):
            codes, descale = self.scheme.quantize_weight(band)
            sample = band[::SAMPLE_STRIDE].float()
            restored = (mx_dequant if is_mx else block_dequant)(codes[::SAMPLE_STRIDE], descale[::SAMPLE_STRIDE])
            for index, values in enumerate((restored.sub_(sample), sample)):
                sums[index] += float(torch.linalg.vector_norm(values)) ** 2
            codes, descale = moved(codes, HOST).view(torch.uint8), moved(descale, HOST)
            if descale.max() == 255 if is_mx else descale.isnan().any():
                raise _not_finite(folder, self.weight)
            parts = [slice(None)]
            if len(self.matrices) == 2:
                gates = max(self._shape()[0] - start, 0)
                parts = (
                    [slice(0, None, 2), slice(1, None, 2)] if self.interleaved else [slice(gates), slice(gates, None)]
                )
            for name, rows in zip(self.names(expert), parts, strict=True):
                yield name, codes[rows]
                yield f"{name}_scale", descale[rows]


Step = Keep | Quantize


class Plan(NamedTuple):
    steps: list[Step]  # in the order of the source's bytes
    is_misread: bool = False  # from_pretrained would drop the descales, or fill the experts with random numbers
    caveat: str = ""


def _to_bfloat16(folder: Folder) -> list[Step]:
    """The float32 tensors of a 16-bit model stay, and so do those that transformers never rounds."""
    own, precise = model_dtype(folder), []
    if own == torch.float32:
        precise = list(build_model(folder)._get_dtype_plan(torch.bfloat16))
    steps: list[Step] = []
    for weight in find_weights(folder, torch.bfloat16):
        is_cast = weight.spec.dtype == own and not any(re.search(pattern, weight.name) for pattern in precise)
        steps.append(Keep(weight, weight.name, torch.bfloat16 if is_cast else weight.spec.dtype))
    return steps


def _published_names(skeleton: Skeleton, weights: list[Weight], places: dict[str, Place]) -> dict[str, str]:
    """A checkpoint may have the names that transformers uses in memory. vLLM knows the names of the model's makers."""
    first = f"{skeleton.layers[0].name}.{GATE_UP}"
    if first not in places or serving.split_names(first) == serving.split_names(skeleton.published_name(first)[0]):
        return {}
    names = {}
    for weight in weights:
        names[weight.name], is_rearranged = skeleton.published_name(weight.name)
        if is_rearranged and weight.name not in places:
            raise CheckpointError(f"{weight.name} is not in its original format; save the model with save_pretrained")
    return names


def plan(folder: Folder, scheme: Scheme | None, for_vllm: bool) -> Plan:
    """With no scheme, the weights become bfloat16."""
    if scheme is None:
        return Plan(_to_bfloat16(folder))
    weights, skeleton = find_weights(folder, model_dtype(folder)), Skeleton(folder)
    for experts in skeleton.layers:
        check_layer(experts)
        if for_vllm:
            serving.require_servable(experts, scheme)
    places = {each.name: place for each in weights if (place := skeleton.place(each.name, each.spec.shape))}
    skeleton.collect(places, {each.name: each.spec.shape for each in weights})
    published = _published_names(skeleton, weights, places)

    def step(weight: Weight) -> Step:
        name = published.get(weight.name, weight.name)
        if (place := places.get(weight.name)) is None:
            return Keep(weight, name, weight.spec.dtype)
        if weight.spec.dtype not in FLOATS:
            raise CheckpointError(f"{weight.name} is {weight.spec}; it must be float32, float16 or bfloat16")
        if place.expert is not None:
            return Quantize(weight, name, scheme, name.rsplit(".", 3)[0])
        experts = place.experts or skeleton.layers[-1]
        if (split := serving.split_names(name)) is None:
            if for_vllm:
                raise serving.unservable(f"vLLM has no known names for the quantized parts of {weight.name}")
            split = experts.name, (DOWN,) if place.projection == DOWN else ("gate_proj", "up_proj")
        layer, matrices = split
        if experts.module.config.model_type in serving.STAY_FUSED:
            matrices = ()
        return Quantize(weight, name, scheme, layer, matrices, place.transposed, not experts.module.is_concatenated)

    steps = [step(weight) for weight in weights]
    is_known = any(isinstance(each, Quantize) and skeleton.merges(each.names(0)[0]) for each in steps)
    return Plan(steps, is_misread=scheme.scaling == "mx" or not is_known, caveat=serving.caveat(skeleton.layers))
