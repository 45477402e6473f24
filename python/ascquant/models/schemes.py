"""How each scheme quantizes a weight and an activation."""

from dataclasses import dataclass

import torch
from torch import Tensor

from .._core.call import choose
from ..ops.dynamic_mx_quant import dynamic_mx_quant
from ..ops.dynamic_quant import dynamic_quant
from ..recipes.matmul import Operand, require_format


@dataclass(frozen=True)
class Scheme:
    name: str
    dst_type: str
    scaling: str  # as `swiglu_quant` and `grouped_matmul` name it
    descale_dtype: str  # of the weights

    def require_on(self, device: torch.device) -> None:
        """Raises UnsupportedError unless the device multiplies this scheme's codes."""
        require_format(device, self.dst_type, f"the scheme {self.name!r}")

    def quantize_weight(self, weight: Tensor) -> Operand:
        """Of [..., outputs, inputs]. Each output is quantized alone, so parts of a weight give parts of its codes."""
        return self._quantize(weight, self.descale_dtype)

    def quantize_rows(self, x: Tensor) -> Operand:
        return self._quantize(x, "float32")

    def _quantize(self, x: Tensor, descale_dtype: str) -> Operand:
        if self.scaling == "mx":
            codes, descale = dynamic_mx_quant(x.detach(), dst_type=self.dst_type)
        else:
            codes, descale = dynamic_quant(x.detach(), dst_type=self.dst_type, descale_dtype=descale_dtype)
        return codes, descale

    def result_dtype(self, dtype: torch.dtype) -> torch.dtype:
        """What the matmuls give in a model of this dtype. No NPU gives float32 from int8."""
        return torch.bfloat16 if self.dst_type == "int8" and dtype == torch.float32 else dtype


SCHEMES = {
    scheme.name: scheme
    for scheme in (
        # The ascend910b takes only bfloat16 descales for a bfloat16 result, and vllm-ascend rounds stored ones to the
        # model's dtype. So the codes are made for a descale that is already rounded.
        Scheme("w8a8", "int8", "token", "bfloat16"),
        Scheme("fp8", "float8_e4m3fn", "token", "float32"),
        Scheme("mxfp8", "float8_e4m3fn", "mx", "uint8"),
    )
}


def find_scheme(name: object) -> Scheme:
    return SCHEMES[choose("scheme", name, tuple(SCHEMES))]
