"""The built-in suite: every dtype row of the OpDefs, in every mode."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..dtypes import DType
from ..ops.grouped_quant_max import round_modes
from ..registry import Row, operators


@dataclass(frozen=True)
class Case:
    name: str
    op: str
    inputs: Callable[[], tuple[NDArray[Any], ...]]
    options: dict[str, Any]


def _skewed_groups(x_type: DType, index_type: DType) -> tuple[NDArray[Any], ...]:
    """Values over the whole range, special ones among them, in groups that end inside registers and tiles."""
    rng = np.random.default_rng(0)
    x = rng.standard_normal((1001, 131)) * np.exp2(rng.uniform(-20, 12, (1001, 131)))
    x[0, :6] = np.nan, np.inf, -np.inf, 0.0, -0.0, 65504
    scale = np.exp2(rng.uniform(-3, 6, 6)).astype(np.float32)
    return x.astype(x_type.storage), scale, np.array([1, 1, 700, 703, 1001, 1001], index_type.storage)


def _grouped_quant_max(row: Row) -> Iterator[Case]:
    x, _, index, y, _ = row
    for mode in round_modes(y):
        name = f"{x.name}-{index.name}-{y.name}-{mode}"
        options = {"dst_type": y.name, "round_mode": mode}
        yield Case(name, "grouped_quant_max", partial(_skewed_groups, x, index), options)


_SUITES = {"grouped_quant_max": _grouped_quant_max}


def built_in_cases(op: str, soc: str) -> list[Case]:
    return [case for row in operators()[op].socs[soc] for case in _SUITES[op](row)]
