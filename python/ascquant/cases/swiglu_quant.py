from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .. import npu
from .._core.dtypes import FLOAT8_E8M0
from .._core.memory import Array
from .._core.registry import Row, operators
from ..ops.swiglu_quant import QUANTIZERS
from ..oracle.swiglu_quant import amend
from .common import blocks, values
from .common.assumption import Assumption
from .common.benchmark import COMPILED, Benchmark, NpuBenchmark, tensors
from .common.call import Arguments, Builder, Host, Options, Rng, typed
from .common.workload import Workload

CLAMPED = {"limit": 7.0, "alpha": 1.702, "bias": 1.0}


def _probe(gates: ArrayLike) -> Arguments:
    """Each gate is a row of its own, so the descales show the activations."""
    column = np.array(gates, np.float32)[:, None]
    return Arguments({"x": np.hstack([column, np.ones_like(column)])}, {})


def _by_torch(torch: Any, x: Array) -> tuple[Array, Array]:
    gate, up = x.float().chunk(2, -1)
    return blocks.quantized_by_torch(torch, torch.nn.functional.silu(gate) * up, (-1,), "int8")


class SwigluQuantCases(blocks.QuantizerCases):
    """A sample is the right half of x. In further cases it is the gate."""

    leans_on = ("dynamic_quant", "exp")
    no_built_in = "CANN's operators take other arguments, and their last bits may differ"
    MODES: ClassVar = {name: {"scaling": name, "group_list_type": "cumsum"} for name in QUANTIZERS}
    small = Workload("swiglu_quant", 8, 2048)

    def modes(self, row: Row) -> dict[str, Options]:
        return {
            f"swiglu-{name}": options
            for name, options in super().modes(row).items()
            if (name == "mx") == (row[-1] is FLOAT8_E8M0) and row[-2] in operators()[QUANTIZERS[name]].dtypes["y"]
        }

    def _joined(self, row: Row, gate: Host, up: Host, entries: object, **options: object) -> Arguments:
        halves = [blocks.packable(half.astype(row[0].storage), row[-2]) for half in (gate, up)]
        return typed(self.op.name, row, np.concatenate(halves, axis=1), entries, **options)

    def around(self, rng: Rng, row: Row, x: Host, entries: object, **options: object) -> Arguments:
        return self._joined(row, rng.normal(0, 3, x.shape), x, entries, **options)

    def _gates(self, row: Row, options: Options, rng: Rng) -> Arguments:
        """Each block's gates are alike, so that no large activation hides the error of a small one."""
        centres = np.concatenate([np.linspace(-120, 40, 161), np.linspace(-9, 9, 73)])[:, None]
        ordinary = centres + rng.uniform(-0.5, 0.5, (len(centres), 32))
        every = values.patterns(row[0].storage)
        gate = np.concatenate([ordinary.astype(every.dtype), every[:: len(every) >> 13].reshape(-1, 32)])
        up = rng.normal(0, 5, gate.shape)
        up[:60:6, 7] = [np.nan, np.inf, -np.inf, 0, -1] * 2
        return self._joined(row, gate, up, None, **options)

    def own_cases(self, row: Row) -> dict[str, Builder]:
        gates = {"gates": partial(self._gates, row, {}), "clamped": partial(self._gates, row, CLAMPED)}
        return super().own_cases(row) | gates

    def accepted(self, actual: Sequence[Host], *arguments: Any, **options: Any) -> Sequence[Host]:
        options["out"] = tuple(each.copy() for each in actual)
        return amend(*arguments, **options)

    def benchmarks(self, rows: int, columns: int, groups: int) -> Iterator[Benchmark]:
        (x,) = tensors(Workload(self.op.name, rows, columns + columns % 2).x())
        benchmark = Benchmark("bfloat16 to int8", 5 * x.nbytes // 4, partial(self.function, x))
        yield benchmark.beside(COMPILED, 1.5, _by_torch, x)

    def npu_benchmarks(self, rows: int, columns: int, groups: int) -> Iterator[NpuBenchmark]:
        x = npu.to_device(Workload(self.op.name, rows, columns + columns % 2).x())
        theirs = partial(blocks.torch_npu_function, "npu_dequant_swiglu_quant", x, activate_left=True, quant_mode=1)
        yield NpuBenchmark("bfloat16 to int8", 2.5, partial(self.function, x), theirs)

    def assumptions(self) -> Iterator[Assumption]:
        # fmt: off
        yield Assumption("sigmoid-accuracy", blocks.KERNELS + "swiglu.h", _probe(np.linspace(-60, 20, 1001)),
            claim="Exp and Div of float32 are together within a relative error of 2^-11")
        yield Assumption("sigmoid-ends", blocks.KERNELS + "swiglu.h", _probe([-3e38, -200, -89, 89, 200, 3e38]),
            claim="Exp overflows to inf and underflows to 0, and 1 / inf is 0, so a huge gate gives no NaN")
