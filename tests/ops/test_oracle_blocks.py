"""The oracle of the dynamic quantizers, against torchao and gfloat."""

import gfloat
import numpy as np
import pytest
import torch
from gfloat import formats
from torchao.prototype.mx_formats.mx_tensor import ScaleCalculationMode, to_dtype, to_mx
from torchao.quantization.quant_primitives import _choose_scale_float8, _quantize_affine_float8

from ascquant import oracle
from ascquant._core.dtypes import BY_NAME
from ascquant.cases.common.benchmark import as_tensor
from ascquant.cases.common.blocks import hard_blocks, varied
from helpers import assert_same, raw

MX = {
    "float8_e4m3fn": (torch.float8_e4m3fn, formats.format_info_mxfp8_e4m3),
    "float8_e5m2": (torch.float8_e5m2, formats.format_info_mxfp8_e5m2),
    "float4_e2m1": (torch.float4_e2m1fn_x2, formats.format_info_mxfp4_e2m1),
}


def finite_blocks(dtype, dst_type):
    x = hard_blocks(np.random.default_rng(0), BY_NAME[dtype].storage, BY_NAME[dst_type])
    with np.errstate(invalid="ignore"):
        return x[np.isfinite(x).all(axis=1)]


@pytest.mark.parametrize("dst_type", MX)
@pytest.mark.parametrize(("rule", "mode"), [("floor", "FLOOR"), ("ceil", "RCEIL")])
def test_mx_is_torchaos(dst_type, rule, mode):
    x = finite_blocks("bfloat16", dst_type)
    x = x[oracle.dynamic_mx_quant(x, dst_type=dst_type, scale_rule=rule)[1][:, 0, 0] > 0]  # theirs flush at byte 0
    x = x[: len(x) // 2 * 2].reshape(-1, 64)
    y, descale = oracle.dynamic_mx_quant(x, dst_type=dst_type, scale_rule=rule)
    scale, data = to_mx(as_tensor(x), MX[dst_type][0], 32, ScaleCalculationMode[mode])
    assert raw((descale, y)) == raw((scale, data))
    back = to_dtype(data, scale, MX[dst_type][0], 32, torch.float32).numpy()
    assert_same([oracle.mx_dequant(y, descale, src_type=dst_type)], [back])


@pytest.mark.parametrize("dst_type", MX)
def test_the_floor_rule_is_gfloats_down_to_subnormals(dst_type):
    x = finite_blocks("float32", dst_type)[::-5]
    back = oracle.mx_dequant(*oracle.dynamic_mx_quant(x, dst_type=dst_type, scale_rule="floor"), src_type=dst_type)
    theirs = [gfloat.quantize_block(MX[dst_type][1], block, gfloat.compute_scale_amax) for block in x.astype(float)]
    np.testing.assert_array_equal(back, np.array(theirs, np.float32))


@pytest.mark.parametrize("block", [None, (1, 128), (128, 128)])
def test_float_descales_are_torchaos_but_for_the_order_of_rounding(block):
    """It divides where we multiply by a reciprocal."""
    x, size = varied(np.random.default_rng(0), (256, 384), np.float32), block or (1, 384)
    y, descale = oracle.dynamic_block_quant(x, block=block) if block else oracle.dynamic_quant(x, dst_type=36)
    scale = _choose_scale_float8(as_tensor(x), list(size))
    np.testing.assert_array_max_ulp(descale.reshape(scale.shape), scale.numpy(), 1)
    steps = y.view(np.int8) - _quantize_affine_float8(as_tensor(x), scale).view(torch.int8).numpy()
    assert np.abs(steps).max() <= 1
    assert np.count_nonzero(steps) < 5
