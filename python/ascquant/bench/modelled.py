"""Our operators against their targets on the device, by the timing model. Nothing here is measured."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from ..cases.common.workload import Workload
from ..emulator import SOCS
from .profile import Profile, describe, profile
from .roof import ADD_SIDE, HISTOGRAM_BINS, scalar_histogram_us

NEWER, OLDER = "ascend950", "ascend910b"
PUBLISHED_ADD_US = {NEWER: 182.04, OLDER: 184.52}
HISTOGRAM_US = 13.5
CALIBRATION_US = {NEWER: None, OLDER: 710}
MANY_EXPERTS = 1024

Shape = tuple[int, int, int]  # rows, columns, groups


def _shapes(widths: tuple[int, int], *batches: tuple[int, int]) -> list[Shape]:
    return [(rows, columns, groups) for rows, groups in batches for columns in widths]


# The hidden and the expert width of Mixtral-8x7B, Qwen3-30B-A3B, Qwen3-235B-A22B and DeepSeek-V3, in training and
# prefill, and in decoding. Rows are tokens times top-k, and groups are the experts on one rank.
MIXTRAL, QWEN_30B, QWEN_235B, DEEPSEEK = (4096, 14336), (2048, 768), (4096, 1536), (7168, 2048)
LARGE = [
    *_shapes(MIXTRAL, (8192, 8), (16384, 8)),
    *_shapes(QWEN_30B, (32768, 128)),
    *_shapes(QWEN_235B, (32768, 16), (65536, 16)),
    *_shapes(DEEPSEEK, (32768, 8), (65536, 16)),
]
DECODE = [
    *_shapes(MIXTRAL, (2, 8), (128, 8)),
    *_shapes(QWEN_30B, (8, 128), (256, 128)),
    *_shapes(QWEN_235B, (512, 16)),
    *_shapes(DEEPSEEK, (8, 256), (640, 32)),
]
QUICK = [(8192, 4096, 8), (32768, 768, 128)]

# What each operator converts, with its least share of the roof on the ascend950 and on the ascend910b.
SHARES: list[tuple[str, dict[str, Any], float | None, float | None]] = [
    ("grouped_quant_max", {"dst_type": "float8_e4m3fn"}, 0.9, 0.35),
    ("grouped_quant_max", {"dst_type": "float8_e5m2"}, 0.9, 0.35),
    ("grouped_quant_max", {"dst_type": "hifloat8", "round_mode": "round"}, 0.9, 0.35),
    ("grouped_quant_max", {"dst_type": "hifloat8", "round_mode": "hybrid"}, 0.9, None),
    ("group_quant", {"dst_type": "int8"}, 0.9, 0.8),
    ("group_quant", {"dst_type": "int4"}, 0.9, 0.8),
    ("cast", {"dtype": "float32", "dst_type": "bfloat16"}, 0.9, 0.8),
    ("cast", {"dtype": "bfloat16", "dst_type": "float32"}, 0.9, 0.8),
    ("cast", {"dtype": "bfloat16", "dst_type": "float8_e4m3fn"}, 0.9, None),
    ("add", {}, 0.9, 0.8),
    ("fill", {}, 0.9, 0.8),
]
# Likewise for the dynamic quantizers. Each that has a target goes through all the large shapes.
_FP8, _FROM_FP8 = {"dst_type": "float8_e4m3fn"}, {"dtype": "float8_e4m3fn", "dst_type": "bfloat16"}
DYNAMIC_SHARES: list[tuple[str, dict[str, Any], float | None, float | None]] = [
    ("dynamic_quant", {"dst_type": "int8"}, 0.9, 0.85),
    ("dynamic_quant", _FP8, 0.9, None),
    ("dynamic_block_quant", _FP8 | {"mode": "1x128"}, 0.9, None),
    ("dynamic_block_quant", _FP8 | {"mode": "128x128"}, 0.9, None),
    ("dynamic_mx_quant", _FP8 | {"mode": "last-axis"}, 0.9, None),
    ("dynamic_mx_quant", _FP8 | {"mode": "down-rows"}, 0.9, None),
    ("dynamic_mx_quant", _FP8 | {"mode": "groups", "routing": "skewed"}, 0.9, None),
    ("dynamic_mx_quant", {"dst_type": "float4_e2m1", "mode": "last-axis"}, 0.9, None),
    ("swiglu_quant", {"dst_type": "int8", "mode": "token"}, 0.8, 0.6),
    ("swiglu_quant", _FP8 | {"mode": "mx"}, None, None),
    ("block_dequant", {"dtype": "int8", "dst_type": "bfloat16", "mode": "token"}, 0.9, None),
    ("block_dequant", _FROM_FP8 | {"mode": "1x128"}, 0.9, 0.5),
    ("block_dequant", _FROM_FP8 | {"mode": "128x128"}, 0.9, 0.5),
    ("mx_dequant", _FROM_FP8 | {"mode": "last-axis"}, 0.9, None),
    ("mx_dequant", _FROM_FP8 | {"mode": "down-rows"}, 0.9, None),
    ("mx_dequant", {"dtype": "float4_e2m1", "dst_type": "bfloat16", "mode": "last-axis"}, 0.9, None),
]
DYNAMIC_DECODE = {
    NEWER: [("dynamic_quant", "int8"), ("dynamic_quant", "float8_e4m3fn"), ("dynamic_mx_quant", "float8_e4m3fn")],
    OLDER: [("dynamic_quant", "int8")],
}
GROUPED_DEFAULTS = {"grouped_quant_max": "float8_e4m3fn", "group_quant": "int8"}


@dataclass(frozen=True)
class Row:
    section: str
    soc: str
    workload: str
    modelled_us: float
    roof_us: float
    bottleneck: str
    figure: str
    target: str
    met: bool | None  # None where there is no target


Verdict = tuple[str, str, bool | None]  # the figure, the target, and whether it is met
_profile = cache(profile)


@dataclass(frozen=True)
class Case:
    section: str
    soc: str
    workload: Workload
    judge: Callable[[Profile], Verdict]

    def run(self) -> Row:
        found = _profile(self.workload, self.soc)
        figures = found.modelled_us, found.roof_us, found.bottleneck
        return Row(self.section, self.soc, describe(self.workload), *figures, *self.judge(found))


def _share(least: float | None, found: Profile) -> Verdict:
    figure = f"{found.share_of_roof:.1%} of the roof"
    return (figure, "none", None) if least is None else (figure, f"{least:.0%}", found.share_of_roof >= least)


def _against_even(even: Workload, soc: str, found: Profile) -> Verdict:
    ratio = found.modelled_us / _profile(even, soc).modelled_us
    return f"{ratio:.2f} x even", "at most 1.1", ratio <= 1.1


def _against_published(soc: str, found: Profile) -> Verdict:
    ratio = found.modelled_us / PUBLISHED_ADD_US[soc]
    return f"{ratio:.2f} x {PUBLISHED_ADD_US[soc]} us", "0.85 to 1.1", 0.85 <= ratio <= 1.1


def _decode(most: float, found: Profile) -> Verdict:
    ratio, launches = 1 / found.share_of_roof, len(found.launches)
    figure = f"{ratio:.2f} x the copy" + f" in {launches} launches" * (launches > 1)
    return figure, f"at most {most}", ratio <= most and launches == 1


def _histogram(soc: str, found: Profile) -> Verdict:
    if soc == NEWER:
        return _time(HISTOGRAM_US, found)
    ratio = scalar_histogram_us(soc, SOCS[soc].cores) / found.modelled_us
    return f"{ratio:.1f} x as fast as a scalar loop", "at least 5", ratio >= 5


def _time(most: float | None, found: Profile) -> Verdict:
    figure = f"{found.modelled_us:.1f} us"
    return (figure, "none", None) if most is None else (figure, f"at most {most}", found.modelled_us <= most)


def _cases(soc: str, every_shape: bool) -> Iterator[Case]:
    large = LARGE if every_shape else QUICK
    for op, types, on_newer, on_older in SHARES:
        share = partial(_share, on_newer if soc == NEWER else on_older)
        # Without every shape, only an operator's main conversion goes through the routings and a second shape.
        main = op in GROUPED_DEFAULTS and (every_shape or types["dst_type"] == GROUPED_DEFAULTS[op])
        for shape in large if main or every_shape else large[:1]:
            for routing in ("even", "skewed", "mostly-empty") if main else ("even",):
                yield Case("large shapes", soc, Workload(op, *shape, routing, **types), share)
    for op, types, on_newer, on_older in DYNAMIC_SHARES:
        least = on_newer if soc == NEWER else on_older
        for shape in large if least or every_shape else large[:1]:
            yield Case("large shapes", soc, Workload(op, *shape, **types), partial(_share, least))
    published = Workload("add", ADD_SIDE, ADD_SIDE, dtype="float16")
    yield Case("the published Add", soc, published, partial(_against_published, soc))
    for op, dst_type in GROUPED_DEFAULTS.items():
        for shape in large if every_shape else large[:1]:
            even = Workload(op, *shape, dst_type=dst_type)
            for other in replace(even, routing="one-expert"), replace(even, groups=MANY_EXPERTS):
                yield Case("routing", soc, other, partial(_against_even, even, soc))
    for op, dst_type in GROUPED_DEFAULTS.items():
        for shape in DECODE:
            yield Case("decode shapes", soc, Workload(op, *shape, "skewed", dst_type=dst_type), partial(_decode, 1.5))
    for op, dst_type in DYNAMIC_DECODE[soc]:
        for shape in DECODE:
            yield Case("decode shapes", soc, Workload(op, *shape, dst_type=dst_type), partial(_decode, 1.4))
    values = Workload("histogram_v2", 1000, 1000, dtype="float32", bins=HISTOGRAM_BINS)
    yield Case("histogram", soc, values, partial(_histogram, soc))
    calibration = Workload("histogram_v2", 2048, 2048, dtype="float32", bins=2048)
    yield Case("histogram", soc, calibration, partial(_time, CALIBRATION_US[soc]))


def cases(ops: Collection[str], socs: Collection[str] = (NEWER, OLDER), every_shape: bool = False) -> list[Case]:
    """The table's rows, still to be run. They take minutes, and with `every_shape` hours."""
    return [case for soc in socs for case in _cases(soc, every_shape) if case.workload.op in ops]
