"""The stand-in's `npu_grouped_matmul`, for quantized operands in single tensors.

It holds a call to aclnnGroupedMatmulV5's page, to torch_npu's page and to the strides that CANN's checks expect. It
finds the mode from the shapes, as CANN does, and shares no code with ascquant's matmul. Whatever those pages do not
promise to write is NaN: the rows after the last group, and the product of a group with no tokens.
"""

import math
from functools import cache
from itertools import pairwise

import numpy as np
import torch

from ascquant.oracle import float8

HIFLOAT8, E8M0 = 290, 293  # torch_npu's codes for the dtypes that it stores as uint8
OUTPUTS = {5: torch.float16, 6: torch.float32, 15: torch.bfloat16}  # torch passes a dtype for an int as its ScalarType
SCHEMA = (
    "(Tensor[] x, Tensor[] weight, *, Tensor[]? scale=None, Tensor[]? per_token_scale=None, "
    "Tensor? group_list=None, int? split_item=0, int? group_type=None, int? group_list_type=0, int? output_dtype=None, "
    "int? x_dtype=None, int? weight_dtype=None, int? scale_dtype=None, int? per_token_scale_dtype=None) -> Tensor[]"
)
FP8, FLOATS = ("float8_e4m3fn", "float8_e5m2"), ("float16", "bfloat16", "float32")
# x, weight, scale, per_token_scale and the output
ROWS_910B = {("int8", "int8", "bfloat16", "float32", "bfloat16"), ("int8", "int8", "float32", "float32", "float16")}
ROWS_950 = ROWS_910B | {
    ("int8", "int8", "float32", "float32", "bfloat16"),
    *[("hifloat8", "hifloat8", "float32", "float32", out) for out in FLOATS],
    *[(x, w, scale, scale, out) for x in FP8 for w in FP8 for scale in ("float32", "e8m0") for out in FLOATS],
}


def check(condition, message):
    if not condition:
        raise RuntimeError(f"aclnnGroupedMatmul refuses this call: {message}")


def named(tensor, code, allowed):
    check(code is None or (code == allowed and tensor.dtype == torch.uint8), f"dtype code {code} on {tensor.dtype}")
    return {HIFLOAT8: "hifloat8", E8M0: "e8m0", None: str(tensor.dtype).removeprefix("torch.")}[code]


def decoded(tensor, name):
    if name == "hifloat8":
        return torch.from_numpy(float8.decode(tensor.numpy(), name).astype(np.float64))
    return torch.where(tensor == 255, math.nan, 2 ** (tensor.double() - 127)) if name == "e8m0" else tensor.double()


def laid_out(tensor, first, swapped):
    """Whether it is dense, after undoing a transposition of the axes `first` and `first + 1` if `swapped`."""
    return (tensor.transpose(first, first + 1) if swapped else tensor).is_contiguous()


def mx_factors(scale, length):
    """[pairs, columns, 2] as [length, columns]."""
    k = torch.arange(length)
    return scale[k // 64, :, k // 32 % 2]


def check_mx(x, weight, scale, x_scale, groups, by_k):
    (m, k), n = x.shape, weight.shape[-1]
    pairs = k // 64 + groups if by_k else math.ceil(k / 64)
    check(x_scale.shape == (m, pairs, 2), f"per_token_scale is {x_scale.shape}")
    check(scale.shape == ((pairs, n, 2) if by_k else (groups, pairs, n, 2)), f"scale is {scale.shape}")
    check(laid_out(x_scale, 0, by_k), "per_token_scale must be transposed as x is")
    swaps = [False] if by_k else [False, True]
    check(any(laid_out(weight, 1, s) and laid_out(scale, 1, s) for s in swaps), "scale must be transposed as weight is")


def is_per_token(x, weight, scale, x_scale, groups, by_k):
    """Checks float scales."""
    (m, k), n = x.shape, weight.shape[-1]
    check(scale.is_contiguous() and x_scale.is_contiguous(), "the scales must be dense")
    check(scale.shape in ((groups, n), (groups,), (groups, 1)), f"scale is {scale.shape}")
    if by_k:
        check(k >= 128 or n > 128 or scale.dim() == x_scale.dim() == 1, "these scales would be read as blocks")
        check(x_scale.shape in ((groups,), (groups, 1)), f"per_token_scale is {x_scale.shape}")
        return False
    if x_scale.shape == (m,):  # also when there are as many groups
        return True
    check(x.dtype != torch.int8 and x_scale.shape in ((groups,), (groups, 1)), f"per_token_scale is {x_scale.shape}")
    return False


def grouped_matmul(is_950, xs, weights, *, scale, per_token_scale, group_list, group_type, output_dtype, **options):
    (x,), (weight,), (scale,), (x_scale,) = xs, weights, scale, per_token_scale
    by_k, groups, list_type = group_type == 2, len(group_list), options.get("group_list_type", 0)
    row = (
        named(x, options.get("x_dtype"), HIFLOAT8),
        named(weight, options.get("weight_dtype"), HIFLOAT8),
        named(scale, options.get("scale_dtype"), E8M0),
        named(x_scale, options.get("per_token_scale_dtype"), E8M0),
        str(OUTPUTS[output_dtype]).removeprefix("torch."),
    )
    check(row in (ROWS_950 if is_950 else ROWS_910B), f"the dtypes {row}")
    check(group_type == 0 or (by_k and row[0] != "int8"), f"group_type {group_type} for {row[0]}")
    check(options.get("split_item") in (2, 3), "a single output needs split_item 2 or 3")
    check(group_list.dtype == torch.int64 and group_list.dim() == 1 and groups <= 1024, "the group list's form")
    check(list_type == 0 or (list_type == 1 and groups > 1), f"group_list_type {list_type}")
    check(x.dim() == 2 and laid_out(x, 0, by_k), "x must be transposed for group_type 2, and only then")
    (m, k), n = x.shape, weight.shape[-1]
    check(weight.shape == ((k, n) if by_k else (groups, k, n)), f"weight is {weight.shape}")
    check(weight.is_contiguous() or (not by_k and laid_out(weight, 1, True)), "weight's strides")
    check(k > 0 or m * n == 0, "K must be positive")
    check(is_950 or max(k, n if weight.is_contiguous() else k) < 65536, "a last dimension of 65536 or more")
    ends = [0, *(group_list.cumsum(0) if list_type else group_list).tolist()]
    check(ends == sorted(ends) and ends[-1] <= (k if by_k else m), f"the group list {ends[1:]}")
    is_mx = row[2] == "e8m0"
    per_token = (check_mx if is_mx else is_per_token)(x, weight, scale, x_scale, groups, by_k)

    x, weight, scale, x_scale = map(decoded, (x, weight, scale, x_scale), row)
    y = torch.full((groups, m, n) if by_k else (m, n), math.nan, dtype=torch.float64)
    for group, (start, end) in enumerate(pairwise(ends)):
        if start == end:
            continue
        own = slice(start, end)
        left, right = (x[:, own], weight[own]) if by_k else (x[own], weight[group])
        if is_mx:
            first = start // 64 + group
            left = left * mx_factors((x_scale[:, first:] if by_k else x_scale[own]).transpose(0, 1), len(right)).T
            right = right * mx_factors(scale[first:] if by_k else scale[group], len(right))
        else:
            left, right = left * (x_scale[own, None] if per_token else x_scale[group]), right * scale[group]
        y[group if by_k else own] = left @ right
    return [y.to(OUTPUTS[output_dtype])]


def fake(xs, weights, *, group_list, group_type, output_dtype, **_):
    shape = xs[0].shape[0], weights[0].shape[-1]
    return [xs[0].new_empty((len(group_list), *shape) if group_type == 2 else shape, dtype=OUTPUTS[output_dtype])]


@cache
def members(device_name):
    """For the module torch_npu. The stand-in runs an operator's CPU kernel on views of the device's memory."""

    def kernel(*arguments, **options):
        check(not device_name().startswith("Ascend310P"), "this SoC has no quantized mode")
        return grouped_matmul(device_name().startswith("Ascend950"), *arguments, **options)

    torch.library.define("npu::npu_grouped_matmul", SCHEMA)
    torch.library.impl("npu::npu_grouped_matmul", "CPU", kernel)
    torch.library.register_fake("npu::npu_grouped_matmul", fake)
    return {"npu_grouped_matmul": torch.ops.npu.npu_grouped_matmul, "hifloat8": HIFLOAT8, "float8_e8m0fnu": E8M0}
