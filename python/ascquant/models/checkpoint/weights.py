"""A source's weights as floats, whether it stores them as floats, in block FP8 or in MXFP4."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import Any

import torch
from torch import Tensor

from ...ops.block_dequant import block_dequant
from ...ops.mx_dequant import mx_dequant
from .folder import CONFIG, CheckpointError, Folder, Spec

FLOATS = (torch.float32, torch.float16, torch.bfloat16)
QUANTIZATION_KEYS = ("quantization_config", "compression_config")
READABLE = "only floats, FP8 in blocks of 128 x 128 and MXFP4 can be read"
BLOCK = 128
BAND_ELEMENTS = 1 << 20  # few enough to stay in the cache from one step to the next


def moved(tensor: Tensor, device: torch.device) -> Tensor:
    """As bytes, the copy needs no FP8 support from the SoC."""
    return tensor if tensor.device == device else tensor.contiguous().view(torch.uint8).to(device).view(tensor.dtype)


def _bands(rows: int, columns: int) -> list[slice]:
    step = max(BAND_ELEMENTS // max(columns, 1) // BLOCK, 1) * BLOCK
    return [slice(start, start + step) for start in range(0, rows, step)]


@dataclass(frozen=True)
class Weight:
    """`name` and `spec` are those that it has in an unquantized checkpoint."""

    name: str
    spec: Spec
    stored: tuple[str, ...]  # its tensors: the floats, or the codes and the descales
    is_mxfp4: bool = False

    def bands(self, folder: Folder, device: torch.device, transposed: bool) -> Iterator[tuple[int, int, Tensor]]:
        """Its matrices, or their transposes, a few rows at a time: the matrix's number, the first row, and the rows."""
        tensors = [folder.tensor(name) for name in self.stored]
        if self.is_mxfp4:  # it is stored transposed, as [..., blocks, 16 bytes]
            tensors[0] = tensors[0].flatten(-2)
        count = prod(self.spec.shape[:-2])
        tensors = [each.reshape(count, *each.shape[-2:]) for each in tensors]
        rows, columns = self.spec.shape[-2:][:: -1 if transposed else 1]
        for number in range(count):
            matrices = [each[number] for each in tensors]
            whole = self._decode(matrices, slice(0, None), device).T if transposed != self.is_mxfp4 else None
            for band in _bands(rows, columns):
                yield number, band.start, self._decode(matrices, band, device) if whole is None else whole[band]

    def _decode(self, matrices: list[Tensor], rows: slice, device: torch.device) -> Tensor:
        values = moved(matrices[0][rows], device)
        if self.is_mxfp4:
            descale = matrices[1][rows]
            descale = torch.nn.functional.pad(descale, (0, descale.shape[1] % 2)).unflatten(1, (-1, 2))
            values = mx_dequant(values, moved(descale, device), src_type="float4_e2m1", dtype=self.spec.dtype)
        elif len(matrices) == 2:
            descale = matrices[1][rows.start // BLOCK :][: -(-len(values) // BLOCK)].float()
            values = block_dequant(values, moved(descale, device), block=(BLOCK, BLOCK), dtype=self.spec.dtype)
        return values


def _quantization(config: dict[str, Any]) -> Any:
    """A multimodal model may keep it in the config of a part."""
    found = [config.get(key) for key in QUANTIZATION_KEYS]
    found += [_quantization(part) for part in config.values() if isinstance(part, dict)]
    return next(filter(None, found), None)


def _require_readable(folder: Folder) -> None:
    if not (described := _quantization(folder.config)):
        return
    method = described.get("quant_method") if isinstance(described, dict) else described
    if method == "fp8" and isinstance(described, dict):
        known = {"weight_block_size": [BLOCK, BLOCK], "activation_scheme": "dynamic", "expert_dtype": "fp8"}
        given = known | {"weight_block_size": None} | described
        if not (others := [f"{key}={given[key]}" for key in known if given[key] != known[key]]):
            return
        method = f"fp8 with {others[0]}"
    if method != "mxfp4":
        raise CheckpointError(f"{folder.path / CONFIG} has the quantization {method or described}; {READABLE}")


def model_dtype(folder: Folder) -> torch.dtype:
    """That of the largest unquantized tensor. A config may have none, or one for each part."""
    specs = [spec for name, spec in folder.specs.items() if spec.dtype in FLOATS and not name.endswith("_scale_inv")]
    return max(specs, key=lambda spec: prod(spec.shape)).dtype if specs else torch.bfloat16


def _require_descale(folder: Folder, codes: str, name: str, *wanted: Spec) -> None:
    if name not in folder.specs:
        raise CheckpointError(f"{codes} is {folder.specs[codes]}, and there is no {name}; {READABLE}")
    if folder.specs[name] not in wanted:
        raise CheckpointError(f"{name} is {folder.specs[name]}; for {codes} it must be {wanted[0]}")


def _weight(folder: Folder, name: str, dtype: torch.dtype) -> Weight:
    stored, shape = spec = folder.specs[name]
    if stored == torch.uint8 and name.endswith("_blocks") and len(shape) == 4 and shape[-1] == 16:
        stem = name.removesuffix("_blocks")
        _require_descale(folder, name, f"{stem}_scales", Spec(torch.uint8, shape[:-1]))
        return Weight(stem, Spec(dtype, (shape[0], shape[2] * 32, shape[1])), (name, f"{stem}_scales"), is_mxfp4=True)
    if stored in (torch.float8_e4m3fn, torch.float8_e5m2) and len(shape) >= 2:
        blocks = (*shape[:-2], *(-(-size // BLOCK) for size in shape[-2:]))
        wanted = [Spec(each, blocks) for each in (*FLOATS, torch.float8_e8m0fnu)]
        _require_descale(folder, name, f"{name}_scale_inv", *wanted)
        return Weight(name, Spec(dtype, shape), (name, f"{name}_scale_inv"))
    return Weight(name, spec, (name,))


def find_weights(folder: Folder, dtype: torch.dtype) -> list[Weight]:
    """Quantized weights will be decoded to `dtype`."""
    _require_readable(folder)
    weights = [_weight(folder, name, dtype) for name in folder.specs]
    descales = {name for weight in weights for name in weight.stored[1:]}
    weights = [weight for weight in weights if weight.name not in descales]
    for weight in weights:
        # Some quantizers describe their work in a file of their own, and not in the config.
        is_packed = weight.spec.dtype in (torch.int8, torch.uint8) and len(weight.spec.shape) >= 2
        if is_packed or weight.name.endswith((".weight_scale", "_scale_inv", ".qweight", ".weight_packed")):
            raise CheckpointError(f"{weight.name}, {weight.spec}, belongs to an unknown format; {READABLE}")
        if weight.is_mxfp4 and weight.name in folder.specs:
            raise CheckpointError(f"{folder.path} has both {weight.name} and {weight.stored[0]}")
    return weights
