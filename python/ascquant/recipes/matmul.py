"""The grouped matmul of quantized operands: CANN's on an NPU, and a reference in torch elsewhere."""

from contextvars import Context
from itertools import pairwise

import torch
from torch import Tensor

from .._core import dtypes
from .._core.call import choose
from .._core.errors import UnsupportedError
from .._core.groups import list_as_array
from .._runtime.target import HOST
from .._runtime.tensors import dtype_name, require_tensor
from ..npu.package import soc_of
from ..ops._blocks import MX_BLOCK, MX_PAIR, mx_descale_shape
from ..ops.cast import cast
from ..torch.watchers import memory_of
from .batch import GroupList, take_batch

Operand = tuple[Tensor, Tensor]  # codes and their descales, as the dynamic quantizers return them

PRODUCTS = ("forward", "input_gradient", "weight_gradient")
FP8 = ("float8_e4m3fn", "float8_e5m2")
FORMATS = {"token": ("int8", *FP8, "hifloat8"), "group": (*FP8, "hifloat8"), "mx": FP8}  # for each scaling
RESULTS = (dtypes.FLOAT32, dtypes.FLOAT16, dtypes.BFLOAT16)
MAX_NPU_GROUPS, MAX_OLD_WIDTH = 1024, 65535  # CANN's limits; the second is for the SoCs before the ascend950


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def soc_for(device: torch.device) -> str:
    """The SoC whose matmul this device has. The host has the ascend950's, except inside `aq.emulate`."""
    if device.type != "npu":
        return HOST.target().soc
    import torch_npu

    return soc_of(torch_npu.npu.get_device_name(device))


def require_format(device: torch.device, code_type: str, subject: str = "") -> None:
    """Raises UnsupportedError unless the device multiplies these codes. `subject` is what the user asked for."""
    soc = soc_for(device)
    if soc == "ascend310p":
        raise UnsupportedError(
            f"{soc} has no quantized grouped matmul; the scheme 'w8a8' runs on ascend910b, ascend910_93 and ascend950"
        )
    if soc != "ascend950" and code_type != "int8":
        raise UnsupportedError(
            f"{soc} cannot multiply {subject or code_type}, which needs an ascend950; "
            "it can multiply the scheme 'w8a8': int8 with a descale for each token and output channel"
        )


def require_size(device: torch.device, groups: int, width: int) -> None:
    """`width` is the longer of the operands' last dimensions."""
    if device.type != "npu":
        return
    if groups > MAX_NPU_GROUPS:
        raise UnsupportedError(f"there are {groups} groups; an NPU's grouped matmul takes at most {MAX_NPU_GROUPS}")
    if width > MAX_OLD_WIDTH and (soc := soc_for(device)) != "ascend950":
        raise UnsupportedError(f"an operand has {width} columns; on {soc} it may have at most {MAX_OLD_WIDTH}")


def _code_type(codes: Tensor) -> str:
    return "hifloat8" if codes.dtype == torch.uint8 else dtype_name(codes)


def _result_shape(a: Tensor, b: Tensor, groups: int, product: str) -> tuple[int, ...]:
    if product == "weight_gradient":
        return groups, a.shape[1], b.shape[1]
    return a.shape[0], b.shape[1 if product == "forward" else 2]


def _values(codes: Tensor) -> Tensor:
    if codes.dtype == torch.int8:
        return codes.float()
    # Ours is quicker than torch's cast. The empty context keeps it off the checked emulator.
    values: Tensor = Context().run(cast, codes, "float32", src_type=_code_type(codes))
    return values


def _mx_values(codes: Tensor, descale: Tensor, axis: int) -> Tensor:
    """Of a matrix whose blocks run along `axis`."""
    values, length = _values(codes), codes.shape[axis]
    powers = descale.view(torch.float8_e8m0fnu).float().movedim(2, axis + 1).flatten(axis, axis + 1)
    if length % MX_BLOCK:
        return values.mul_(powers.repeat_interleave(MX_BLOCK, axis).narrow(axis, 0, length))
    blocks = length // MX_BLOCK
    values.unflatten(axis, (blocks, MX_BLOCK)).mul_(powers.narrow(axis, 0, blocks).unsqueeze(axis + 1))
    return values


@torch.library.custom_op("ascquant_recipes::grouped_matmul", mutates_args=())
def _reference(
    a: Tensor, a_descale: Tensor, b: Tensor, b_descale: Tensor, ends: Tensor, scaling: str, product: str
) -> Tensor:
    """In float32. It reads the list, so it is an operator that compilers do not look into."""
    result = a.new_zeros(_result_shape(a, b, len(ends), product), dtype=torch.float32)
    by_rows = product != "weight_gradient"
    left = _mx_values(a, a_descale, 1) if scaling == "mx" and by_rows else _values(a) if scaling != "mx" else a
    for group, (start, end) in enumerate(pairwise([0, *ends.tolist()])):
        if start == end:
            continue
        rows = slice(start, end)
        if by_rows:
            axis = int(product == "forward")
            weight = _mx_values(b[group], b_descale[group], axis) if scaling == "mx" else _values(b[group])
            factors, part = (left[rows], weight.T if axis else weight), result[rows]
        elif scaling == "mx":
            first = start // MX_PAIR + group
            own = slice(first, first + mx_descale_shape(a[rows].shape, -2)[0])
            factors = _mx_values(a[rows], a_descale[own], 0).T, _mx_values(b[rows], b_descale[own], 0)
            part = result[group]
        else:
            factors, part = (left[rows].T, _values(b[rows])), result[group]
        torch.mm(*factors, out=part)  # with `out`, autocast leaves it alone
        if scaling != "mx":
            part.mul_(b_descale[group]).mul_(a_descale[group] if scaling == "group" else a_descale[rows, None])
    return result


@_reference.register_fake
def _(a: Tensor, a_descale: Tensor, b: Tensor, b_descale: Tensor, ends: Tensor, scaling: str, product: str) -> Tensor:
    return a.new_empty(_result_shape(a, b, ends.shape[0], product), dtype=torch.float32)


def _dense(tensor: Tensor) -> Tensor:
    """CANN tells a transposed operand by its strides, so they must start out plain. FP8 is copied as bytes."""
    if tensor.is_contiguous():
        return tensor
    return tensor.view(torch.uint8).contiguous().view(tensor.dtype) if tensor.itemsize == 1 else tensor.contiguous()


def _on_npu(a: Operand, b: Operand, ends: Tensor, scaling: str, product: str, dtype: torch.dtype) -> Tensor:
    import torch_npu

    x, x_descale, weight, descale = [_dense(each) for each in (*a, *b)]
    types = {}
    if x.dtype == torch.int8:
        if dtype == torch.float32:
            raise UnsupportedError("dtype is float32; an NPU's matmul of int8 gives bfloat16 or float16")
        if dtype == torch.float16:
            descale = descale.float()
        elif descale.dtype != torch.bfloat16 and (soc := soc_for(x.device)) != "ascend950":
            raise UnsupportedError(
                f"b's descale is float32; for a bfloat16 result on {soc}, quantize b with descale_dtype='bfloat16'"
            )
    elif scaling == "mx":
        types = {"scale_dtype": torch_npu.float8_e8m0fnu, "per_token_scale_dtype": torch_npu.float8_e8m0fnu}
    else:
        descale = descale.float()
        if x.dtype == torch.uint8:
            types = {"x_dtype": torch_npu.hifloat8, "weight_dtype": torch_npu.hifloat8}

    if product == "weight_gradient":
        x, x_descale = x.t(), x_descale.transpose(0, 1) if scaling == "mx" else x_descale
    elif scaling == "group":
        x_descale = x_descale[:, None]  # with as many rows as groups, CANN would read [groups] as one for each token
    if product == "forward":
        weight, descale = weight.transpose(1, 2), descale.transpose(1, 2) if scaling == "mx" else descale
    results: list[Tensor] = torch_npu.npu_grouped_matmul(
        [x],
        [weight],
        scale=[descale],
        per_token_scale=[x_descale if scaling == "mx" else x_descale.float()],
        group_list=ends,
        split_item=2,
        group_type=2 if product == "weight_gradient" else 0,
        group_list_type=0,
        output_dtype=dtype,
        **types,
    )
    return results[0]


def multiply(a: Operand, b: Operand, ends: Tensor, scaling: str, product: str, dtype: torch.dtype) -> Tensor:
    """`grouped_matmul` for operands that are known to fit, and valid cumulative `ends` in int64.

    On an NPU, the padding rows and the weight gradient of an empty group may hold anything.
    """
    device = a[0].device
    require_format(device, _code_type(a[0]))
    require_size(device, ends.shape[0], max(a[0].shape[-1], b[0].shape[-1]))
    if device.type != "npu":
        result: Tensor = _reference(*a, *b, ends, scaling, product)
        return result.to(dtype)
    if a[0].numel() == 0 or b[0].numel() == 0:  # CANN refuses some empty operands
        return torch.zeros(_result_shape(a[0], b[0], ends.shape[0], product), dtype=dtype, device=device)
    return _on_npu(a, b, ends, scaling, product, dtype)


def _take(name: str, operand: object, scaling: str, src_type: object, device: torch.device | None = None) -> Operand:
    if not isinstance(operand, (tuple, list)) or len(operand) != 2 or not isinstance(operand[0], Tensor):
        raise TypeError(f"{name} must be a pair of torch tensors: the codes and their descale")
    codes = require_tensor(name, operand[0], device or operand[0].device)
    descale = require_tensor(f"{name}'s descale", operand[1], codes.device)
    if src_type is not None:
        named = dtypes.parse("src_type", src_type, [dtypes.BY_NAME[each] for each in FORMATS[scaling]]).name
        if named != _code_type(codes):
            raise TypeError(f"{name} has dtype {dtype_name(codes)}, but src_type is {named}")
    elif codes.dtype == torch.uint8 or dtype_name(codes) not in FORMATS[scaling]:
        hint = " (as uint8, with src_type='hifloat8')" if scaling != "mx" else ""
        choices = dtypes.listing(FORMATS[scaling]) + hint
        raise TypeError(f"{name} has dtype {dtype_name(codes)}; with scaling={scaling!r} it must be {choices}")
    allowed = {"token": ("float32", "bfloat16"), "group": ("float32",), "mx": ("uint8",)}[scaling]
    if dtype_name(descale) not in allowed:
        raise TypeError(
            f"{name}'s descale has dtype {dtype_name(descale)}; "
            f"with scaling={scaling!r} it must be {dtypes.listing(allowed)}"
        )
    return codes.detach(), descale.detach()


def _require_shapes(a: Operand, b: Operand, groups: int, scaling: str, product: str) -> None:
    (rows, width), given = a[0].shape, tuple(b[0].shape)
    if len(given) != (rank := 2 if product == "weight_gradient" else 3):
        raise ValueError(f"b has shape {given}; for product={product!r} it must have {rank} dimensions")
    columns = _result_shape(a[0], b[0], groups, product)[-1]
    codes: tuple[int, ...]
    if product == "weight_gradient":
        codes = rows, columns
        mx = [mx_descale_shape(each, -2, groups) for each in ((rows, width), codes)]
    else:
        codes, axis = ((groups, columns, width), -1) if product == "forward" else ((groups, width, columns), -2)
        mx = [mx_descale_shape((rows, width)), mx_descale_shape(codes, axis)]
    descales = mx if scaling == "mx" else [(groups,), (groups,)] if scaling == "group" else [(rows,), (groups, columns)]
    for name, tensor, wanted in zip(
        ("b", "a's descale", "b's descale"), (b[0], a[1], b[1]), (codes, *descales), strict=True
    ):
        if tuple(tensor.shape) != wanted:
            raise ValueError(
                f"{name} has shape {tuple(tensor.shape)}; it must be {wanted}, for a of {(rows, width)}, "
                f"{groups} groups, scaling={scaling!r} and product={product!r}"
            )


def grouped_matmul(
    a: Operand,
    b: Operand,
    group_list: GroupList,
    *,
    scaling: str = "token",
    product: str = "forward",
    src_type: object = None,
    dtype: object = "bfloat16",
    group_list_type: str = "cumsum",
    padded: bool = False,
) -> Tensor:
    """One of the three matmuls of a linear layer with weights [groups, N, K], on M rows that are sorted by group.

    Args:
        a: the codes and descale of the input [M, K] for "forward", and otherwise of the output's gradient [M, N].
        b: those of the weights, or for "weight_gradient" of the input. FP8 formats may differ between a and b.
        group_list: int32 or int64, one for each group.
        scaling: what a descale covers. "token": a row of a, [M], and a column of a group's result, [groups, columns];
            it has no weight gradient. "group": a group of either operand, [groups]; it has no int8. "mx": 32 FP8 codes
            along the summed axis, as `dynamic_mx_quant` writes them, given the group list for a weight gradient.
        product: "forward" gives [M, N], "input_gradient" [M, K] and "weight_gradient" [groups, N, K].
        src_type: "hifloat8" for codes that are stored as uint8.
        dtype: the result's: bfloat16, float16 or float32. An NPU does not give float32 from int8.
        group_list_type: "cumsum" if the list holds cumulative row ends, "counts" if it holds rows per group.
        padded: allows rows after the last group.

    Returns:
        The product, which has no gradient of its own. Padding rows, and an empty group's weight gradient, are zeros.
    """
    choose("scaling", scaling, tuple(FORMATS))
    if choose("product", product, PRODUCTS) == "weight_gradient":
        choose("scaling", scaling, ("group", "mx"), "a weight gradient sums over the tokens, so ")
    a = _take("a", a, scaling, src_type)
    b = _take("b", b, scaling, src_type, a[0].device)
    if a[0].dtype != b[0].dtype and not (dtype_name(a[0]) in FP8 and dtype_name(b[0]) in FP8):
        raise TypeError(f"a has dtype {dtype_name(a[0])} and b {dtype_name(b[0])}; only FP8 formats may differ")
    if a[0].dim() != 2:
        raise ValueError(f"a has shape {tuple(a[0].shape)}; it must have 2 dimensions")
    batch = take_batch(a[0], group_list, group_list_type, padded)
    if batch.group_list.dtype not in (torch.int32, torch.int64):
        raise TypeError(f"group_list has dtype {dtype_name(batch.group_list)}; it must be int32 or int64")
    if (memory := memory_of(batch.group_list)).READABLE:
        counts = group_list_type == "counts"
        list_as_array(memory, "group_list", batch.group_list.tolist(), a[0].shape[0], counts, padded, "a")
    _require_shapes(a, b, batch.group_list.shape[0], scaling, product)

    ends = batch.ends()
    result = multiply(a, b, ends, scaling, product, getattr(torch, dtypes.parse("dtype", dtype, RESULTS).name))
    if result.device.type != "npu":
        return result
    if product == "weight_gradient":
        return result.masked_fill_((ends == torch.cat([ends.new_zeros(1), ends[:-1]]))[:, None, None], 0)
    return result.masked_fill_((batch.row_numbers() >= ends[-1])[:, None], 0)
