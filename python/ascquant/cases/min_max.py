from collections.abc import Iterator
from functools import partial

import numpy as np

from .._core.registry import Row
from .common import values
from .common.assumption import MIDDLE, NEWEST, Assumption
from .common.base import Cases
from .common.call import Arguments, Builder, Rng
from .histogram_v2 import RENDEZVOUS, SEVERAL_CORES


def _planted(row: Row, place: int, nan: bool, rng: Rng) -> Arguments:
    """Extremes side by side, so that one lane, one tail or one core must carry them."""
    x = values.uniform(rng, (50001,), row[0].storage, (2, 99))
    x[place], x[place + 1] = 1, np.nan if nan else 100
    return Arguments({"x": x}, {})


class MinMaxCases(Cases):
    leans_on = ("histogram_v2",)

    def own_cases(self, row: Row) -> dict[str, Builder]:
        places = {"first": 0, "middle": 30001, "last": -2}
        kinds = {"extremes": False} | ({} if row[0].storage.kind in "iu" else {"nan": True})
        return {
            f"{kind}-{where}": partial(_planted, row, place, nan)
            for kind, nan in kinds.items()
            for where, place in places.items()
        }

    def cause(self, arguments: Arguments, port: str, shape: values.Shape, index: values.Shape) -> str:
        return f"x of shape {arguments.inputs['x'].shape}"

    def assumptions(self) -> Iterator[Assumption]:
        # fmt: off
        yield Assumption("user-workspace", RENDEZVOUS, Arguments({"x": np.arange(SEVERAL_CORES, dtype=np.float32)}, {}),
            claim="what cores copy to GetUserWorkspace, after the library's part, reaches the first core")
        yield Assumption("min-max-keep-nan", "op_kernel/arch*/extremes.h",
            Arguments({"x": np.where(np.arange(192) == 70, np.nan, 1).astype(np.float32)}, {}), NEWEST + MIDDLE,
            claim="the vector unit's float32 Min and Max give NaN if either operand is NaN")
