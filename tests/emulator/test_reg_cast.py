"""Reg::Cast and Reg::Truncate."""

import itertools
from typing import NamedTuple

import conversions
import numpy as np
import pytest
import small_kernels as kernels
from conversions import BITS, FIVE, GLOBAL, KEEP_NAN, OVERFLOW, WRAP, assert_values, convert, pack, samples


class Case(NamedTuple):
    source: str
    target: str
    mode: str
    slot: int = -1
    sat: str = "UNKNOWN"
    paired: bool = False  # the 64-bit side is a register pair

    def widths(self):
        """The bytes of a lane that the source and the result take."""
        group = 2 if 4 in (BITS[self.source], BITS[self.target]) else 1
        return group * BITS[self.source] // 8, group * BITS[self.target] // 8

    def function(self, merge="ZEROING"):
        mode = "UNKNOWN" if self.mode == "NONE" else f"CAST_{self.mode}"
        types = f"{self.target}, {self.source}".replace("int4b_t", "int4x2_t")
        trait = f"{self.slot}, SatMode::{self.sat}, MaskMergeMode::{merge}, RoundMode::{mode}"
        return f"Apply<{types}, {trait}, {int(self.paired)}>"


def cases_of(source, target, modes):
    """Every round mode, layout and SatMode of a pair, though not each with every other."""
    widths = Case(source, target, "").widths()
    slots = range(max(widths) // min(widths)) if widths[0] != widths[1] else [-1]
    sats = ["SAT", "NO_SAT"] if (source, target) in conversions.WITH_SAT_MODE else ["UNKNOWN"]
    choices = (modes, slots, sats)
    cases = [Case(source, target, *(each[i % len(each)] for each in choices)) for i in range(max(map(len, choices)))]
    return cases + [cases[0]._replace(paired=True)] * (8 in widths)


GROUPS = {pair: cases_of(*pair, modes) for pair, modes in conversions.REG_PAIRS.items()}
GROUPS |= {(name, name): [Case(name, name, mode) for mode in FIVE] for name in ("half", "bfloat16_t", "float")}
CASES = [case for group in GROUPS.values() for case in group]

APPLY = """
using namespace Reg;
using Raw = RegTensor<uint8_t>;
using RawPair = RegTensor<uint64_t, RegTraitNumTwo>;

template <typename To, typename From, int slot, SatMode sat, MaskMergeMode merge, RoundMode mode, bool paired>
__simd_callee__ void Apply(RawPair& dst, RawPair& src, MaskReg& mask)
{
    static constexpr CastTrait TRAIT = {RegLayout(slot), sat, merge, mode};
    if constexpr (std::is_same_v<To, From>) {
        Truncate<To, mode, merge>((RegTensor<To>&)dst.reg[0], (RegTensor<To>&)src.reg[0], mask);
    } else if constexpr (paired && sizeof(To) == 8) {
        Reg::Cast<To, From, TRAIT>((RegTensor<To, RegTraitNumTwo>&)dst, (RegTensor<From>&)src.reg[0], mask);
    } else if constexpr (paired) {
        Reg::Cast<To, From, TRAIT>((RegTensor<To>&)dst.reg[0], (RegTensor<From, RegTraitNumTwo>&)src, mask);
    } else {
        Reg::Cast<To, From, TRAIT>((RegTensor<To>&)dst.reg[0], (RegTensor<From>&)src.reg[0], mask);
    }
}
"""
# A row of x or y is two registers. Only the first `known` bytes of x reach UB, and `selected` bits of the mask are set.
SOURCE = """constexpr void (*CASES[])(RawPair&, RawPair&, MaskReg&) = {FUNCTIONS};
__simd_vf__ void Row(__ubuf__ uint8_t* y, __ubuf__ uint8_t* x, int index, uint32_t selected, bool storesSource)
{
    RawPair dst, src;
    MaskReg all = CreateMask<uint8_t>(), mask = UpdateMask<uint8_t>(selected);
    for (int i = 0; i < 2; ++i) {
        LoadAlign((Raw&)src.reg[i], x + 256 * i);
        Duplicate((Raw&)dst.reg[i], uint8_t(0x55));
    }
    CASES[index](dst, src, mask);
    for (int i = 0; i < 2; ++i) {
        StoreAlign(y + 256 * i, (Raw&)(storesSource ? src : dst).reg[i], all);
    }
}

extern "C" __global__ __aicore__ void run(GM_ADDR x, GM_ADDR y, uint32_t rows, int index, int control,
                                          uint32_t selected, uint32_t known, bool storesSource)
{
    LocalTensor<uint8_t> a(TPosition::VECCALC, 0, 512 * rows), b(TPosition::VECCALC, 512 * rows, 512 * rows);
    auto src = Gm(x), dst = Gm(y);
    DataCopyPad(a, src, DataCopyExtParams(1, known, 0, 0, 0), DataCopyPadExtParams<uint8_t>());
    PipeBarrier<PIPE_ALL>();
    const auto set = [](int bits) {
        SetCtrlSpr<48, 48>(bits & 1);
        SetCtrlSpr<50, 50>(bits >> 1 & 1);
        SetCtrlSpr<59, 59>(bits >> 2 & 1);
        SetCtrlSpr<60, 60>(bits >> 3 & 1);
    };
    set(control);
    for (uint32_t at = 0; at < 512 * rows; at += 512) {
        asc_vf_call<Row>((__ubuf__ uint8_t*)b.GetPhyAddr(at), (__ubuf__ uint8_t*)a.GetPhyAddr(at), index, selected,
                         storesSource);
    }
    set(9);
    PipeBarrier<PIPE_ALL>();
    DataCopy(dst, b, 512 * rows);
}
""".replace("FUNCTIONS", ",\n".join(case.function() for case in CASES))


def cast(case, codes, control=GLOBAL | OVERFLOW, selected=256, known=None, stores_source=False):
    """The results, without gaps. The slots that the layout leaves out hold noise before, and must be zeros after."""
    source, target = case.widths()
    lane = 4 if case.paired else max(source, target)
    data = pack(codes, case.source).reshape(-1, 256 // lane, source)
    x = np.random.default_rng(1).integers(0, 256, (len(data), 2, 256 // lane, lane), np.uint8)
    if source > lane:
        x[:, 0], x[:, 1] = data[..., :4], data[..., 4:]
    else:
        x[:, 0, :, case.slot * source if source < lane else 0 :][..., :source] = data
    y = np.zeros_like(x)
    kernels.build(APPLY + SOURCE)(x, y, len(x), CASES.index(case), control, selected, known or x.nbytes, stores_source)
    if target > lane:
        return np.concatenate([y[:, 0], y[:, 1]], -1)
    slots = y[:, 0].reshape(len(y), 256 // lane, -1, target)
    slot = case.slot if target < lane else 0
    assert not np.delete(slots, slot, 2).any(), case
    return slots[:, :, slot]


def in_force(case, control):
    if case.sat == "UNKNOWN" and case.source != case.target:
        return OVERFLOW
    own = 0 if case.sat == "SAT" else OVERFLOW | WRAP
    return control if control & GLOBAL else control & KEEP_NAN | own


@pytest.mark.parametrize("pair", GROUPS, ids="-".join)
def test_values_in_every_mode_and_layout(pair):
    codes = samples(pair[0])
    controls = (GLOBAL | OVERFLOW, GLOBAL | WRAP | KEEP_NAN, GLOBAL, OVERFLOW | WRAP, KEEP_NAN)
    trials = list(itertools.product(GROUPS[pair], controls[:2]))
    if pair in conversions.WITH_SAT_MODE:
        trials += itertools.product(GROUPS[pair][:2], controls[2:])  # one case of each SatMode
    for case, control in trials:
        expected = convert(codes, *pair, case.mode, in_force(case, control))
        assert_values(cast(case, codes, control), case.target, expected, codes, f"{case}, control {control}")


@pytest.mark.parametrize("pair", {GROUPS[pair][0].widths(): pair for pair in GROUPS}.values(), ids="-".join)
def test_the_mask_bit_of_a_source_element_decides_and_hides_what_is_undefined(pair):
    for case in GROUPS[pair]:
        source, target = case.widths()
        lane = 4 if case.paired else max(source, target)
        codes = samples(case.source)[: 256 // lane * source * 8 // BITS[case.source]]
        whole = cast(case, codes)[0]
        first = 64 + (case.slot * source if source < lane else 0)
        for selected, count in ((first, 64 // lane), (first + 1, 64 // lane + 1)):
            masked = cast(case, codes, selected=selected)[0]
            assert np.array_equal(masked[:count], whole[:count]), (case, selected)
            assert not masked[count:].any(), (case, selected)
        if source <= lane:
            cast(case, codes, selected=first + 1, known=first + source)
            with kernels.fault("uninitialised"):
                cast(case, codes, selected=first + 1, known=first + source - 1)


@pytest.mark.parametrize(("code", "expected"), [(0x4C00, 0x40), (0x4C40, 0x41), (0x4C41, 0x40), (0x7800, 0x6E)])
def test_hybrid_rounding_of_a_half_has_two_bits_of_noise(code, expected):
    result = cast(GROUPS["half", "hifloat8_t"][1], np.full(128, code, np.uint16))
    assert set(result.ravel()) == {expected}


@pytest.mark.parametrize("pair", [("bfloat16_t", "fp8_e8m0_t"), ("fp8_e8m0_t", "bfloat16_t")], ids="-".join)
def test_a_cast_of_e8m0_spoils_its_source(pair):
    with kernels.fault("uninitialised"):
        cast(GROUPS[pair][0], samples(pair[0]), stores_source=True)


def test_what_the_device_lacks_does_not_compile():
    types = [name for name in BITS if name not in ("double", "uint64_t")]
    missing = [pair for pair in itertools.permutations(types, 2) if pair not in GROUPS]
    refused = {Case(*pair, "RINT", 0, "SAT").function(): "no instruction for this pair" for pair in missing}
    refused |= {
        Case("float", "fp8_e5m2_t", "TRUNC", 0, "SAT").function(): "lacks this RoundMode",
        Case("float", "hifloat8_t", "RINT", 0, "SAT").function(): "lacks this RoundMode",
        Case("float", "bfloat16_t", "ODD", 0, "SAT").function(): "lacks this RoundMode",
        Case("float", "half", "NONE", 0, "SAT").function(): "lacks this RoundMode",
        Case("float", "bfloat16_t", "NONE", 0, "SAT")
        .function()
        .replace("UNKNOWN", "CAST_NONE"): "lacks this RoundMode",
        Case("half", "float", "NONE", 2).function(): "lacks this RegLayout",
        Case("half", "float", "NONE").function(): "lacks this RegLayout",
        Case("float", "half", "RINT", 0).function(): "lacks this SatMode",
        Case("half", "float", "NONE", 1).function("MERGING"): "or MERGING for whole bytes with RegLayout::ZERO",
        Case("half", "float", "NONE", 0).function("UNKNOWN"): "takes MaskMergeMode::ZEROING",
        Case("float", "float", "RINT").function("MERGING"): "only MaskMergeMode::ZEROING",
        Case("half", "half", "ODD").function(): "Truncate lacks this RoundMode",
        Case("int32_t", "int32_t", "RINT").function(): "Truncate takes half",
    }
    kernels.assert_refused({f"{call}(a, a, m);": why for call, why in refused.items()}, APPLY + "RawPair a; MaskReg m;")
