"""A call of an operator, described by its shape, types and routing."""

from dataclasses import dataclass

import numpy as np

from ..._core import dtypes
from .call import Host, Options

ROUTINGS = ("even", "skewed", "mostly-empty", "one-expert", "half-padding")
INPUT_TYPES = [dtypes.BY_NAME[name] for name in ("bfloat16", "float16", "float32", "int8", "uint8", "int32", "int64")]
# A dequantizer's workload may have these too.
CODE_TYPES = ("float8_e4m3fn", "float8_e5m2", "hifloat8", "int4", "float4_e2m1")
# Values repeat after this many, since drawing them all would take longer than some launches.
DISTINCT_VALUES = 1 << 20


def rows_per_group(routing: str, rows: int, groups: int) -> Host:
    """Skewed is Zipf's law. Mostly empty uses one group in eight. Half padding leaves half of the rows in no group."""
    if routing in ("even", "half-padding"):
        return np.diff(np.arange(groups + 1) * (rows if routing == "even" else rows // 2) // groups)
    ranks = np.arange(1, groups + 1)
    weights = {"skewed": 1 / ranks, "mostly-empty": ranks <= -(-groups // 8), "one-expert": ranks == 1}[routing]
    rng = np.random.default_rng(0)
    return rng.multinomial(rows, rng.permutation(weights / weights.sum()))


@dataclass(frozen=True)
class Workload:
    op: str
    rows: int
    columns: int
    groups: int = 1
    routing: str = "even"
    dtype: str = "bfloat16"
    dst_type: str | None = None
    round_mode: str | None = None
    bins: int = 100
    algo: str | None = None
    mode: str | None = None  # a dynamic quantizer's kind of block

    def x(self) -> Host:
        values = np.random.default_rng(0).standard_normal(min(self.rows * self.columns, DISTINCT_VALUES), np.float32)
        storage = dtypes.parse("dtype", self.dtype, INPUT_TYPES).storage
        block = values.astype(storage if storage.kind != "u" else np.int8).view(storage)
        return np.resize(block, (self.rows, self.columns))

    def scale(self, *shape: int) -> Host:
        return np.full((self.groups, *shape), 3, np.float32)

    def ends(self) -> Host:
        return np.cumsum(rows_per_group(self.routing, self.rows, self.groups))

    @property
    def padded(self) -> bool:
        return self.routing == "half-padding"

    def options(self, *names: str) -> Options:
        """Those of these fields that are not left to the operator's default."""
        return {name: value for name in names if (value := getattr(self, name)) is not None}
