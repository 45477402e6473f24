"""The dynamic quantizers in `ascquant check`: SwiGLU's bound, their assumptions, and Huawei's lists."""

import numpy as np
import pytest

import ascquant as aq
from ascquant._core.dtypes import INT8
from ascquant._core.registry import DYNAMIC
from ascquant.cases import assumptions
from ascquant.oracle import _codes
from ascquant.oracle._blocks import TARGETS
from checking import check, having, ttk


def with_up_times(factor):
    def operator(x, **options):
        gate, up = np.split(x, 2, axis=1)
        with np.errstate(all="ignore"):
            return aq.oracle.swiglu_quant(np.hstack([gate, np.where(np.abs(up) < 6, up * factor, up)]), **options)

    return operator


@pytest.mark.parametrize(
    ("operator", "sample"),
    [
        (with_up_times(1 + 2**-10), "gates"),
        (lambda x, **options: aq.oracle.swiglu_quant(np.roll(x, x.shape[1] // 2, axis=1), **options), "gates"),
        (lambda x, limit, **options: aq.oracle.swiglu_quant(x, **options), "clamped"),
        (lambda x, **options: aq.oracle.swiglu_quant(x.clip(-3e38, 3e38), **options), "clamped"),
        (lambda x, group_list, **options: aq.oracle.swiglu_quant(x, **options), "padd"),
    ],
    ids=["beyond-the-bound", "swapped-halves", "lost-clamp", "clamp-hides-inf", "padding-is-read"],
)
def test_a_faulty_swiglu_fails_and_its_saved_case_passes_on_ours(monkeypatch, operator, sample):
    with monkeypatch.context() as patch:
        patch.setattr(aq, "swiglu_quant", operator)
        run = check("--op=swiglu_quant", only=[f"float32-int64-{row}-float32/swiglu-token/{sample}" for row in TARGETS])
    assert (run.code, having(run, "passed")) == (1, [])
    saved = [case["saved"] for case in run.cases.values()]
    assert len(having(check("--cases", *saved), "passed")) == len(saved)


def test_a_swiglu_within_the_bound_passes_but_not_bit_for_bit(monkeypatch):
    monkeypatch.setattr(aq, "swiglu_quant", with_up_times(1 + 2**-12))
    run = check("--op=swiglu_quant", only=["float32-int64-int8-float32/swiglu-token/gates"])
    assert (run.code, "1 passed within a bound" in run.output) == (0, True)


def before(name, change):
    return lambda x, *others, **options: getattr(aq.oracle, name)(change(x), *others, **options)


def reciprocal_a_step_high(x, **options):
    y, descale = aq.oracle.dynamic_block_quant(x, **options)
    y[...] = _codes.encode(x * np.nextafter(1 / descale, np.inf), INT8).view(np.int8)


def nan_gives(name, code):
    def operator(x, out, **options):
        getattr(aq.oracle, name)(x, out=out, **options)
        out[0][...] = np.where(out[0] == 0, code, out[0])

    return operator


BREAKING = {
    "infinite-amax": before("dynamic_quant", np.nan_to_num),
    "nan-factor": nan_gives("dynamic_quant", -128),
    "nearest-reciprocal": reciprocal_a_step_high,
    "scalar-descales": before("dynamic_quant", lambda x: np.nextafter(x, 0)),
    "blocks-in-a-register": before("dynamic_mx_quant", lambda x: np.roll(x, 16)),
    "subnormal-blocks": before("dynamic_mx_quant", lambda x: x * (x >= 2.0**-126)),
    "float4-saturates": nan_gives("dynamic_mx_quant", 0x77),
    "sigmoid-accuracy": before("swiglu_quant", lambda x: x * np.float32([1, 1.001])),
    "sigmoid-ends": before("swiglu_quant", lambda x: np.where(x < -88, np.nan, x)),
    "half-decoder": before("block_dequant", lambda y: np.where(y == 0, np.zeros_like(y), y)),
    "subnormal-products": lambda y, descale, **options: aq.oracle.block_dequant(y, descale * 0, **options),
}


@pytest.mark.parametrize(
    "assumption", [each for each in assumptions() if each.op in DYNAMIC and not each.needs_npu], ids=lambda it: it.name
)
def test_an_assumptions_case_fails_on_a_device_that_breaks_it(monkeypatch, assumption):
    monkeypatch.setattr(aq, assumption.op, BREAKING[assumption.name])
    name = f"assumption/{assumption.name}"
    (case,) = check("--op", assumption.op, "--soc=ascend910b", device="emulator", only=[name]).cases.values()
    assert case["reason"].startswith(f"wrong assumption: {assumption.claim}")


def row(name, op, inputs, outputs, **attributes):
    """The ports are given by their shapes and dtypes."""
    listed = {"testcase_name": name, "op_name": op, "attributes": attributes, "input_data_ranges": [[-9, 9]]}
    for side, ports in ("input", inputs), ("output", outputs):
        listed |= {f"{side}_shapes": [shape for shape, _ in ports], f"{side}_dtypes": [dtype for _, dtype in ports]}
    return listed


def test_huaweis_lists_run_where_they_ask_for_what_ours_do():
    x, absent = ([130, 70], "float16"), (None, "float16")
    fp8, fp4, token = ([130, 70], "float8_e5m2"), ([130, 70], "float4_e2m1"), ([130], "float32")
    square, mx, by_groups = ([2, 1], "float32"), ([130, 2, 2], "float8_e8m0"), ([5, 70, 2], "float8_e8m0")
    rows = [
        row("token", "dynamic_quant", [x, absent, absent], [fp8, token], dst_type=35),
        row("block", "dynamic_block_quant", [x], [fp8, square], row_block_size=128, min_scale=0.0, round_mode="rint"),
        row("mx", "dynamic_mx_quant", [x], [fp4, mx], dst_type=40, blocksize=32, scale_alg=0),
        row("groups", "grouped_dynamic_mx_quant", [x, ([3], "int32")], [fp8, by_groups], dst_type=35),
        row("smooth scales", "dynamic_quant", [x, ([70], "float16"), absent], [fp8, token]),
        row("round_mode", "dynamic_mx_quant", [x], [fp4, mx], round_mode="floor"),
        row("scale_alg", "dynamic_mx_quant", [x], [fp4, mx], scale_alg=2),
        row("blocksize", "dynamic_mx_quant", [x], [fp4, mx], blocksize=64),
    ]
    run = check("--cases", ttk(*rows))
    assert having(run, "passed") == ["token", "block", "mx", "groups"]
    assert [name for name in having(run, "skipped") if name in run.cases[name]["reason"]] == list(run.cases)[4:]
