"""GroupQuant on the CPU against its targets."""

import numpy as np
from targets import COLUMNS, GROUPS, ROWS, main

import ascquant as aq
from ascquant.bench.group_quant import contests
from ascquant.bench.grouped_quant_max import COMPILED, EAGER
from ascquant.memory import Array


def job(x: Array, counts: Array) -> tuple[Array, ...]:
    return (aq.group_quant(x, np.ones((GROUPS, COLUMNS), np.float32), counts, group_list_type="counts"),)


if __name__ == "__main__":
    main(contests(ROWS, COLUMNS, GROUPS), {EAGER: 5, COMPILED: 1}, job)
