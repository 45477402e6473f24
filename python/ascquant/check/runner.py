from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ascquant

from ..registry import operators
from .cases import Case


@dataclass(frozen=True)
class Outcome:
    name: str
    op: str
    status: str
    reason: str


def difference(actual: NDArray[Any], expected: NDArray[Any]) -> str | None:
    """Bits must match, except that all NaNs are alike."""
    got, wanted = (array.view(f"u{array.itemsize}") for array in (actual, expected))
    with np.errstate(invalid="ignore"):
        wrong = (got != wanted) & ~(np.isnan(actual) & np.isnan(expected))
    if not wrong.any():
        return None
    first = tuple(np.argwhere(wrong)[0].tolist())
    return f"{wrong.sum()} of {wrong.size} differ, first at {first}: {got[first]:#x}, expected {wanted[first]:#x}"


def run_case(case: Case) -> Outcome:
    inputs = case.inputs()
    expected = getattr(ascquant.oracle, case.op)(*inputs, **case.options)
    # The complement of the right answer, so that nothing can pass by being left unwritten.
    out = tuple((~array.view(np.uint8)).view(array.dtype) for array in expected)
    getattr(ascquant, case.op)(*inputs, **case.options, out=out)
    ports = zip(operators()[case.op].outputs, out, expected, strict=True)
    faults = [f"{port}: {fault}" for port, got, wanted in ports if (fault := difference(got, wanted))]
    return Outcome(case.name, case.op, "failed" if faults else "passed", "; ".join(faults))
