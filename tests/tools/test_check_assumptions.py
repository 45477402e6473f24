"""Each assumption's case fails, first, on a device that breaks that assumption."""

import runpy
from functools import reduce

import numpy as np
import pytest

import ascquant as aq
from ascquant._core.registry import operators
from ascquant.cases import assumptions
from ascquant.oracle import float8
from checking import check, having
from helpers import ROOT

QUANTIZERS = "--op=grouped_quant_max", "--op=group_quant"
ASSUMPTIONS = [each for each in assumptions() if f"--op={each.op}" in QUANTIZERS]


def flushed(array, limit):
    array[np.abs(array) < limit] *= 0


def signalling(x):
    return np.isnan(x) & (x.view("u4") & 2**22 == 0)


def device_that_breaks(name):
    """GroupedQuantMax with one thing different, as it would be on such a device."""

    def operator(x, scale, ends, *, dst_type, round_mode, out):
        y, amax = aq.oracle.grouped_quant_max(x, scale, ends, dst_type=dst_type, round_mode=round_mode)
        if name == "token-workspace":
            raise aq.LaunchError("the workspace is too small")
        if name == "empty-x" and x.size == 0:
            return
        narrow, hif8, hybrid = x.itemsize == 2, dst_type == "hifloat8", round_mode == "hybrid"
        rows = np.diff(ends, prepend=0)
        wide, factor = x.astype(np.float32).ravel(), scale.repeat(rows * x.shape[1])
        if name == "cast-layout-one" and narrow:
            wide[1::2] = wide[::2]
        if name == "ctrl-48-inherited" and narrow:
            wide = wide.clip(-65504, 65504)
        if name == f"subnormal-{'half' if x.dtype == np.float16 else x.dtype.name}-cast":
            flushed(wide, 2.0**-14 if x.dtype == np.float16 else 2.0**-126)
        if name == "subnormal-mul":
            flushed(wide, 2.0**-126)
        with np.errstate(invalid="ignore"):
            product = wide * factor
        if name == "hifloat8-underflow" and hif8:
            flushed(product, 2.0**-22)
        if name == "hybrid-moves-exact-values" and hybrid:
            product = np.where(product.view("u4") % 2**21, product, np.nextafter(product, 2 * product))
        if name == "half-rounds-to-odd":
            product = np.where(np.abs(product) < 65504, product.clip(-65504, 65504).astype(np.float16), product)
        saturate, hybrid = name != "ctrl-60-saturation", hybrid and name != "hybrid-threshold"
        codes = float8.encode(product, dst_type, saturate=saturate, hybrid=hybrid)
        if name == f"nan-to-zero-{'hifloat8' if hif8 else 'fp8'}":
            codes[np.isnan(product)] = 0x80 if hif8 else 0x7F
        if name == "masked-offsets" and hif8 and x.size % 128:
            raise aq.LaunchError("an address is outside UB")
        if name == "product-nan-is-quiet" and hif8:
            codes[signalling(wide)] = 0x6E
        if name == "half-cast-saturates" and not hif8:
            codes[np.isnan(product)] = 0x7E
        if name == "int16-muls-wraps":
            codes[np.signbit(product)] = 0x7F
        if name == "relu-casts-saturate":
            codes[np.abs(product) > 464] = 0x80
        if name == "reduction-keeps-magnitudes":
            flushed(amax, 2.0**-126)
        if name == "hybrid-subnormal-step" and hybrid:
            codes[(codes > 1) & (codes < 8)] -= 1
        if name == "packing-store":
            codes = codes.reshape(-1, 4)[:, ::-1].ravel()
        if name == "cast-layout-two" and narrow:
            codes[1::2] = 0
        if name == "masked-store":
            for start in ends[:-1] * x.shape[1]:
                codes[start - start % 64 : start] = 0
        if name == "masked-lanes-are-zero" and x.size <= 64:
            amax[:] = np.abs(x).max(initial=0)
        if name == "vector-function-order" and rows.max() > 64:
            amax[rows > 64] = np.abs(x[ends[rows > 64] - 1]).max(axis=1)
        if name == ("sync-all" if x.size > 16384 else "clear-then-merge"):
            amax[0] = 0
        if name == f"atomic-max-int{8 * x.itemsize}" and x.size > 16384 and amax.nbytes % 32:
            out[1].base[amax.nbytes : amax.nbytes + -amax.nbytes % 32] = 0
        out[0].view("u1")[:], out[1][:] = codes.reshape(y.shape), amax

    return operator


def integer_device_that_breaks(name):
    """The same for GroupQuant."""

    def operator(x, scale, ends, offset=None, *, dst_type, out):
        if name == "absent-input" and offset is None:
            return
        if name == "even-and-odd-lanes":
            x = x[:, np.arange(x.shape[1]) & ~1]
        if name == "integer-casts-saturate":
            x = np.where(np.abs(x) < 1e6, (x.clip(-1e6, 1e6) + 128) % 256 - 128, x)
        if name == "nan-to-zero-integer":
            x = np.where(np.isnan(x), -128, x)
        if name == "unfused-multiply-add" and offset is not None:
            x, scale, offset = (x.astype("d") * scale + offset).astype("f"), np.ones_like(scale), None
        if name == "padded-row-copies" and x.shape[1] > 128:
            x = np.concatenate([x[:1], np.roll(x[1:], 8, axis=1)])
        if name == "masked-gather" and x.shape[1] < 128:
            scale = scale[[-1] * len(scale)]
        aq.oracle.group_quant(x, scale, ends, offset, dst_type=dst_type, out=out)
        if name == "low-nibble-first" and dst_type == "int4":
            out[:] = out << 4 | out >> 4

    return operator


@pytest.mark.parametrize("assumption", [each for each in ASSUMPTIONS if not each.needs_npu], ids=lambda each: each.name)
def test_the_first_failure_names_the_wrong_assumption(assumption, monkeypatch):
    monkeypatch.setattr(aq, "grouped_quant_max", device_that_breaks(assumption.name))
    monkeypatch.setattr(aq, "group_quant", integer_device_that_breaks(assumption.name))
    options = ["--soc", "ascend910b", "--device", "emulator"] if "ascend910b" in assumption.socs else []
    run = check(*QUANTIZERS, *options, only=["assumption/"])
    assert run.code != 0
    assert having(run, "failed")[0] == f"assumption/{assumption.name}"
    verdict = "doubtful" if assumption.name in ("token-workspace", "masked-offsets") else "wrong"
    assert run.cases[f"assumption/{assumption.name}"]["reason"].startswith(f"{verdict} assumption: {assumption.claim}")


def casting(change):
    return lambda x, **options: aq.oracle.cast(change(x), **options)


def adding(change):
    return lambda *x, out: np.copyto(out, change(aq.oracle.add(*x), *x), "unsafe")


def binning_a_step_low(x, low, high, *, bins, out):
    x = x[(low <= x) & (x <= high)]
    quotients = np.nextafter((x - low) * np.float32(bins) / (high - low), np.float32(0))
    out[:] = np.bincount(quotients.astype(int).clip(max=bins - 1), minlength=bins)


BREAKING = {
    "casts-overflow": casting(lambda x: np.nan_to_num(x).clip(-65504, 65504)),
    "casts-give-subnormals": casting(lambda x: np.where(np.abs(x) < 2.0**-14, 0, x)),
    "float-to-int64-saturates": casting(lambda x: np.where(np.abs(x) < 2.0**63, x, 0)),
    "directed-integer-casts": casting(lambda x: x.astype(np.float32).astype(np.int64)),
    "shift-by-width": casting(lambda x: x * 2**32),
    "float4-low-nibble-first": casting(np.flip),
    "mask-lowest-bit-first": casting(lambda x: np.packbits(np.unpackbits(x, bitorder="little"))),
    "half-to-int8-wraps": casting(lambda x: x.clip(-128, 127)),
    "int32-to-int16-saturates": casting(lambda x: x % 2**16),
    "compare-finds-nan": casting(lambda x: np.where(np.isnan(x), np.inf, x)),
    "sum-nan-is-quiet": casting(lambda x: np.where(signalling(x), np.inf, x)),
    "add-keeps-subnormals": adding(lambda y, *_: np.where(np.abs(y) < 2**-14, 0, y)),
    "add-overflows": adding(lambda y, *_: np.nan_to_num(y)),
    "add-wraps": adding(lambda y, x1, x2: (x1.astype(float) + x2).clip(-32768, 32767) if y.dtype.kind == "i" else y),
    "exact-divide": binning_a_step_low,
}
OTHERS = [each for each in assumptions() if each.name in BREAKING or each.op == "cast"]


@pytest.mark.parametrize("assumption", OTHERS, ids=lambda each: each.name)
def test_so_it_does_for_the_other_operators(assumption, monkeypatch):
    monkeypatch.setattr(aq, assumption.op, BREAKING[assumption.name])
    name, soc = f"assumption/{assumption.name}", (*assumption.socs, "ascend950")[0]
    only = name if assumption.op == "cast" else "assumption/"  # each faulty cast suits only its own case's dtypes
    run = check("--soc", soc, "--op", assumption.op, device="emulator", only=[only])
    assert having(run, "failed")[0] == name
    assert run.cases[name]["reason"].startswith(f"wrong assumption: {assumption.claim}")


@pytest.mark.parametrize("lanes", [range(64), range(63, -1, -1)], ids=["upwards", "downwards"])
def test_a_reduction_that_compares_and_so_loses_nan_is_caught(lanes):
    (assumption,) = (each for each in ASSUMPTIONS if each.name == "reduction-keeps-magnitudes")
    rows = np.abs(x := assumption.call.inputs["x"]).reshape(len(x), -1, 64).max(axis=1)
    for keep in (lambda a, b: a if a > b else b), max:
        assert not np.array_equal([reduce(keep, row[lanes]) for row in rows], rows.max(axis=1), equal_nan=True)


def test_that_device_passes_when_it_breaks_nothing(monkeypatch):
    monkeypatch.setattr(aq, "grouped_quant_max", device_that_breaks(None))
    monkeypatch.setattr(aq, "group_quant", integer_device_that_breaks(None))
    run = check(*QUANTIZERS, only=["assumption/"])
    assert run.code == 0
    assert run.cases["assumption/task-queue-order"]["reason"] == "only an NPU can answer it"
    assert run.cases["assumption/fp8-tensors-on-910b"]["reason"] == "it concerns only the ascend910b or ascend910_93"


@pytest.mark.slow
@pytest.mark.parametrize("soc", ["ascend950", "ascend910b", "ascend310p"])
def test_they_hold_on_the_emulator(soc):
    applying = [
        each for each in assumptions() if soc in (each.socs or operators()[each.op].socs) and not each.needs_npu
    ]
    run = check("--soc", soc, device="emulator", only=["assumption/"])
    assert having(run, "passed") == [f"assumption/{each.name}" for each in applying]


def test_each_comes_after_those_that_it_leans_on():
    names = [each.name for each in assumptions()]
    assert len(set(names)) == len(names)
    assert max(map(names.index, ["task-queue-order", "sync-all"])) < min(
        map(names.index, ["absent-input", "init-value"])
    )
    assert names.index("integers-wrap") < min(map(names.index, ["user-workspace", "older-div", "special-quotients"]))


def test_the_manual_is_current_and_each_names_a_file():
    script = runpy.run_path(str(ROOT / "scripts/assumption_tables.py"))
    assert script["page"]() == script["PAGE"].read_text(), "run scripts/assumption_tables.py"
    assert [each.where for each in assumptions() if not any(ROOT.glob(each.where))] == []
