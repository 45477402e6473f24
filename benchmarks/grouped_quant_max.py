"""GroupedQuantMax on the CPU against its targets."""

import numpy as np
from targets import COLUMNS, GROUPS, ROWS, main

import ascquant as aq
from ascquant.bench.grouped_quant_max import COMPILED, EAGER, NUMPY, contests
from ascquant.memory import Array


def job(x: Array, counts: Array) -> tuple[Array, ...]:
    return aq.grouped_quant_max(x, np.ones(GROUPS, np.float32), counts, group_list_type="counts")


if __name__ == "__main__":
    main(contests(ROWS, COLUMNS, GROUPS), {EAGER: 6, COMPILED: 1, NUMPY: 20}, job)
