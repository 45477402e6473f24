"""The built-in suite: every dtype row of an OpDef, in every mode, on every sample."""

from collections.abc import Callable, Iterator
from functools import partial

from .._core.dtypes import listing
from .._core.registry import Row
from ..cases import Cases, assumptions, cases_for
from ..cases.common import values
from ..cases.common.assumption import Assumption
from ..cases.common.call import Arguments, Builder, Host, Options, Rng
from .case import Case

# No size is a multiple of a register, a 32-byte block or a tile.
SHAPES = {"tails": (1001, 131), "one-element": (1, 1), "rank-8": (3, 1, 2, 1, 5, 1, 3, 7), "empty": (0, 5)}
# Three tiles for each core of the largest SoC, so that both buffers of a queue are used again.
MANY_TILES = (3001, 1181)


def _shaped(cases: Cases, row: Row, shape: values.Shape, rng: Rng) -> Arguments:
    return cases.arguments(rng, row, values.wide(rng, shape, row[0].storage), exhaustive=False)


def _listed(cases: Cases, row: Row, make: Callable[[values.Storage], Host], rng: Rng) -> Arguments:
    return cases.arguments(rng, row, make(row[0].storage)[None], exhaustive=True)


def _in_mode(build: Builder, options: Options, rng: Rng) -> Arguments:
    arguments = build(rng)
    return arguments._replace(options=options | arguments.options)


def _samples(cases: Cases, row: Row) -> dict[str, Builder]:
    samples: dict[str, Builder] = {name: partial(_shaped, cases, row, shape) for name, shape in SHAPES.items()}
    samples["special-values"] = partial(_listed, cases, row, values.specials)
    patterns = "every-input" if row[0].storage.itemsize <= 2 else "boundaries"
    samples[patterns] = partial(_listed, cases, row, values.patterns)
    return samples | cases.own_cases(row)


def _row_cases(cases: Cases, soc: str) -> Iterator[Case]:
    op, streamed = cases.op, set()
    for row in cases.rows(soc):
        source, result = row[0].name, row[len(op.inputs)].name
        for mode, options in cases.modes(row).items():
            if not cases.has_mode(row, options, soc):
                continue
            samples = _samples(cases_in_mode := cases.in_mode(options), row)
            if source not in streamed:  # the pipeline depends on little else, and this sample is large
                streamed.add(source)
                samples["many-tiles"] = partial(_shaped, cases_in_mode, row, MANY_TILES)
            # Operators share rows, so one without modes puts its own name in that place.
            prefix = f"{'-'.join(dtype.name for dtype in row)}/{mode or op.name}"
            for name, build in samples.items():
                curve = f"{op.name} to {result} {mode}".strip() if name == "tails" else ""
                in_mode = partial(_in_mode, build, options)
                yield Case(f"{prefix}/{name}", op.name, "suite", in_mode, source, result, curve=curve)


def _no_cases(name: str, _: Rng) -> Arguments:
    raise ValueError(f"{name} has no cases")


def _assumption_case(each: Assumption, device: str, soc: str) -> Case:
    if each.socs and soc not in each.socs:
        obstacle = f"it concerns only the {listing(each.socs)}"
    elif each.needs_npu and device != "npu":
        obstacle = "only an NPU can answer it"
    else:
        obstacle = cases_for(each.op).lacks(soc)
    name, claim, build = f"assumption/{each.name}", f"{each.claim} ({each.where})", obstacle or each.build
    return Case(name, each.op, "assumption", build, claim=claim, ports=each.ports, delivery=each.delivery)


def built_in_cases(names: list[str], device: str, soc: str) -> list[Case]:
    """The assumptions come first: after a fault, a device may refuse everything else."""
    found = [_assumption_case(each, device, soc) for each in assumptions() if each.op in names]
    for name in names:
        cases = cases_for(name)
        if_none = Case(name, name, "suite", cases.lacks(soc) or partial(_no_cases, name))
        found += list(_row_cases(cases, soc)) or [if_none]
    return found
