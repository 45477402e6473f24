"""The nine functions with an `algo`."""

from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .._core.algorithms import ALGORITHMS, INTRINSIC, bound
from .._core.dtypes import BY_NAME
from .._core.registry import Operator, Row
from ..oracle.precise import evaluate, flushed
from .add import BROADCASTS, broadcast, special_pairs
from .common import values
from .common.assumption import MIDDLE, NEWEST, Assumption
from .common.base import Cases
from .common.benchmark import Benchmark, against_torch, torch_function
from .common.call import Arguments, Builder, Host, Options, Rng
from .common.ulps import Distances, must_be_exact, ulps_off
from .common.workload import Workload

ORDINARY = np.linspace(1.1, 80, 1001)
TINY = np.arange(1, 1002) * 2.0**-140
EDGES = 1 << 16  # elements
ALIASES = {"div": ("real_div", "divs", "div_mod", "div_mods", "divide", "true_divide"), "reciprocal": ("inv",)}


def _near(rng: Rng, centres: Host, count: int) -> Host:
    """Most are within a few ULP of a centre, and some are far."""
    chosen = values.bits(rng.choice(centres, count))
    widest = np.finfo(centres.dtype).nmant
    offsets = np.rint(rng.uniform(-1, 1, count) * np.exp2(widest * rng.random(count) ** 3)).astype(np.int64)
    moved: Host = chosen + offsets.astype(chosen.dtype)
    return moved.view(centres.dtype)


def edges(rng: Rng, dtype: values.Storage, count: int = EDGES) -> Host:
    """Around the powers of two and ten, where sequences change their path, and where results leave the range."""
    limits = np.finfo(dtype)
    powers = np.exp2(np.arange(limits.minexp - limits.nmant, limits.maxexp + 1.0))
    ends = np.array([limits.smallest_subnormal, limits.smallest_normal, limits.max], np.float64)
    with np.errstate(all="ignore"):
        groups = [
            powers,
            powers * np.sqrt(2),
            10.0 ** np.arange(-45, 39),
            np.array([1, np.sqrt(0.5), np.sqrt(2), 0, *ends, *1 / ends]),
            np.log([*ends, ends[0] / 2]),
            np.arange(-300, 260) * np.log(2) / 2,
        ]
        near = [_near(rng, group.astype(dtype), count // 8) for group in groups]
    anything = rng.integers(0, 256, (count - sum(map(len, near))) * dtype.itemsize, np.uint8).view(dtype)
    sample = np.concatenate([*near, anything])
    np.negative(sample, out=sample, where=rng.random(count) < 0.1)
    return sample


def quotient_edges(rng: Rng, dtype: values.Storage, count: int = EDGES) -> tuple[Host, Host]:
    """A quarter each: edges over edges, and quotients near a subnormal tie, a normal tie, or an end of the range."""
    limits, quarter = np.finfo(dtype), count // 4
    divisors = rng.permutation(edges(rng, dtype, count))
    fractions = np.floor(np.exp2(rng.uniform(-1, limits.nmant, quarter))) + 0.5
    ends = np.array([limits.smallest_normal, limits.max], dtype)
    with np.errstate(all="ignore"):
        normals = edges(rng, dtype, quarter)
        subnormal_ties = fractions * float(limits.smallest_subnormal)
        normal_ties = normals.astype(np.float64) + np.spacing(normals).astype(np.float64) / 2
        quotients = np.concatenate([subnormal_ties, normal_ties, _near(rng, ends, quarter)])
        dividends = (quotients * divisors[: 3 * quarter]).astype(dtype)
    return np.concatenate([dividends, edges(rng, dtype, count - 3 * quarter)]), divisors


def _edge_case(ports: tuple[str, ...], dtype: values.Storage, rng: Rng) -> Arguments:
    operands = quotient_edges(rng, dtype) if len(ports) == 2 else [edges(rng, dtype)]
    return Arguments(dict(zip(ports, operands, strict=True)), {})


def _probe(*operands: ArrayLike, algo: str = INTRINSIC, dtype: str = "float32") -> Arguments:
    ports = ("x1", "x2") if len(operands) == 2 else ("x",)
    return Arguments({port: np.array(each, dtype) for port, each in zip(ports, operands, strict=True)}, {"algo": algo})


class MathCases(Cases):
    spellings: ClassVar = {"other": "x2"}
    neutral: ClassVar = {"base": -1, "scale": 1, "shift": 0, "mode": 0, "rounding_mode": None}
    leans_on = ("histogram_v2",)
    detail = ", {algo}"
    small = Workload("exp", 8, 2048, dtype="float32")  # for all nine
    no_built_in = "CANN's operator takes no algo, and its last bit may differ"

    def __init__(self, op: Operator) -> None:
        super().__init__(op)
        self.aliases = ALIASES.get(op.name, ())

    def modes(self, row: Row) -> dict[str, Options]:
        return {f"{self.op.name}-{algo}": {"algo": algo} for algo in ALGORITHMS[self.op.name]}

    def has_mode(self, row: Row, options: Options, soc: str) -> bool:
        return bound(self.op.name, options["algo"], row[0], soc) is not None

    def own_cases(self, row: Row) -> dict[str, Builder]:
        cases: dict[str, Builder] = {"edges": partial(_edge_case, self.op.inputs, row[0].storage)}
        if self.op.name == "div":
            cases["special-pairs"] = partial(special_pairs, row)
            for name in ("scalar", "row", "short-column", "long-column"):
                cases[name] = partial(broadcast, row, BROADCASTS[name])
        return cases

    def distances(self, arguments: Arguments, actual: Host, expected: Host, soc: str) -> Distances:
        name = self.op.name
        algorithm = ALGORITHMS[name][arguments.options.get("algo", INTRINSIC)]
        differs = values.bits(actual) != values.bits(expected)
        operands = [np.broadcast_to(each, actual.shape)[differs] for each in arguments.inputs.values()]
        operands = list(map(flushed, operands)) if algorithm.flushes else operands
        nearest = evaluate(name, *operands)[1]
        exact = must_be_exact(name, algorithm, operands, nearest)
        ulps = np.zeros(actual.shape, np.int64)
        ulps[differs] = np.abs(ulps_off(actual[differs], nearest, exact, algorithm.flushes))
        return Distances(ulps, bound(name, algorithm.name, BY_NAME[actual.dtype.name], soc) or 0)

    def call(self, workload: Workload) -> "partial[Any]":
        return partial(super().call(workload), **workload.options("algo"))

    def benchmarks(self, rows: int, columns: int, groups: int) -> Iterator[Benchmark]:
        """Each sequence of instructions, under the first of its names."""
        name, first = self.op.name, dict[str, str]()
        for each in ALGORITHMS[name].values():
            first.setdefault(each.sequence, each.name)
        wide = np.random.default_rng(0).random((len(self.op.inputs), rows, columns), np.float32) * 8 + 0.01
        theirs = torch_function("log" if name == "ln" else name)
        for dtype in ("float32", "float16"):
            inputs = list(wide.astype(dtype, copy=False))
            for algo in first.values():
                ours, target = partial(self.function, algo=algo), 1 / 1.5 if algo == INTRINSIC else 1 / 4
                also_out = (dtype, algo) == ("float32", INTRINSIC)
                yield from against_torch(f"{dtype}, {algo}", ours, theirs, inputs, target, also_out)

    def assumptions(self) -> Iterator[Assumption]:
        # fmt: off
        for op in ("exp", "ln", "sqrt", "div"):
            call = _probe(ORDINARY, ORDINARY[::-1]) if op == "div" else _probe(ORDINARY)
            claim = f"{op.capitalize()} of float32 is within a relative error of 1e-4"
            yield Assumption(f"older-{op}", "op_kernel/ops/precise/arch22.h", call, MIDDLE, op=op, claim=claim)
        for op in ("exp", "ln", "sqrt"):
            call = _probe([0, -0.0, -1, np.inf, -np.inf, np.nan])
            claim = f"{op.capitalize()} follows IEEE 754 at zeros, negative numbers, inf and NaN"
            yield Assumption(f"{op}-special-values", "op_kernel/ops/precise/unary.h", call, NEWEST + MIDDLE,
                op=op, claim=claim)
        yield Assumption("halves-overflow", "op_kernel/pipeline/control.h", _probe([0, -0.0, np.nan], dtype="float16"),
            NEWEST + MIDDLE, op="reciprocal",
            claim="with CTRL[48] set, a float16 result keeps inf and NaN, whatever overflow mode the process is in")
        yield Assumption("sqrt-flushes", "op_kernel/ops/precise/arch35_quotients.h", _probe(np.append(TINY, -TINY)),
            NEWEST, op="sqrt",
            claim="Sqrt takes a subnormal operand for a zero of its sign")
        yield Assumption("fused-multiply-add", "op_kernel/ops/precise/arch35_floats.h",
            _probe(ORDINARY, algo="precision_0ulp_ftz_false"), NEWEST, op="rsqrt",
            claim="MulAddDst, MulDstAdd and Axpy round once")
        yield Assumption("subnormal-multiply-add", "op_kernel/ops/precise/arch35_quotients.h",
            _probe(ORDINARY * 2.0**-100, ORDINARY[::-1] * 2.0**28, algo="precision_0ulp_ftz_false"), NEWEST, op="div",
            claim="a fused multiply-add keeps subnormal operands and results")
        yield Assumption("clamps-keep-nan", "op_kernel/ops/precise/arch35_exp_log.h",
            _probe([np.nan, -np.nan], algo="precision_1ulp_ftz_false"), NEWEST, op="exp",
            claim="Maxs and Mins of float32 give NaN for NaN")
