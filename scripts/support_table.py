"""Writes docs/reference/support.md from the OpDefs of the installed ascquant."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from importlib import import_module
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from string import ascii_letters
from textwrap import wrap

from ascquant._core import dtypes
from ascquant._core.algorithms import ALGORITHMS, bound
from ascquant._core.registry import Operator, Row, operators
from ascquant.emulator import SOCS

PAGE = Path(__file__).parents[1] / "docs/reference/support.md"
KERNEL, ABSENT, LIBRARY, NUMPY_ONLY = "", "-", "library", "NumPy"
ROUTED = {1: "renamed", 2: "two"}  # by launches
SIGNS = {KERNEL: "#", ROUTED[1]: "=", ROUTED[2]: "2", ABSENT: "."}  # in the grid
NOTES = {ROUTED[1]: "from Python", LIBRARY: "by NumPy or torch", NUMPY_ONLY: "by NumPy"}
ALIASES = {"floats": {"float16", "float32", "bfloat16"}, "FP8": {"float8_e4m3fn", "float8_e5m2"}}
INTRODUCTION = """\
# Supported dtypes

`python scripts/support_table.py` writes this page from the operators' declarations. The CPU runs what the ascend950
does. Anything that is not listed for a chip raises an error.

A line stands for every combination of its dtypes. "floats" means float16, float32 and bfloat16. "FP8" means
float8_e4m3fn and float8_e5m2.
"""
GRID_LEGEND = """\
A line is the dtype of `x`. A column is the dtype of `y`, named by the letter of its line.

- `#` has a kernel of its own.
- `=` works only from Python, through the kernel of an equivalent pair.
- `2` works only from Python, in two launches that give the result of a single rounding.
- `.` is not supported.
"""

Marks = tuple[str, ...]  # by SoC
Column = tuple[str, ...]  # of one SoC
Line = tuple[frozenset[str], ...]  # the choices for each port
FAMILIES = ("as `", "bool", "int", "uint", "qint", "quint", "float", "bfloat", "hifloat", "complex", "string")


def combinations(op: Operator) -> dict[Row, Marks]:
    """The OpDef's rows, and those that the operator's Python function serves in another way."""
    found: dict[Row, dict[str, str]] = defaultdict(dict)
    for soc, rows in op.socs.items():
        for row in rows:
            found[row][soc] = KERNEL
    module = f"ascquant.ops.{op.name}"
    python = import_module(module) if find_spec(module) else None
    launches: Callable[[str], dict[Row, int]] = getattr(python, "launches", lambda _: {})
    for soc in op.socs:
        for row, count in launches(soc).items():
            found[row].setdefault(soc, ROUTED[count])
    for dtype in getattr(python, "WITHOUT_KERNEL", ()):
        choices = [op.dtypes[port] if port in op.value_depend else (dtype,) for port in op.inputs + op.outputs]
        for row in product(*choices):
            found[row] = dict.fromkeys(SOCS, NUMPY_ONLY if dtype is dtypes.STRING else LIBRARY)
    return {row: tuple(marks.get(soc, ABSENT) for soc in SOCS) for row, marks in found.items()}


def _merged(lines: Iterable[Line], columns: Iterable[int]) -> list[Line]:
    """Joins the lines that differ in just one column, for each column in turn."""
    for column in columns:
        joined: dict[Line, frozenset[str]] = defaultdict(frozenset)
        for line in lines:
            joined[line[:column] + line[column + 1 :]] |= line[column]
        lines = [(*rest[:column], choices, *rest[column:]) for rest, choices in joined.items()]
    return list(lines)


def factored(ports: Sequence[str], rows: Sequence[Row]) -> list[Line]:
    """As few lines as it can find. A port may be written as an earlier one, wherever their dtypes are equal."""

    def lines(models: Sequence[int]) -> list[Line]:
        single = [
            tuple(
                frozenset([f"as `{ports[model]}`" if model < port and row[model] is row[port] else row[port].name])
                for port, model in enumerate(models)
            )
            for row in rows
        ]
        columns = range(len(ports))
        return min(_merged(single, columns), _merged(single, reversed(columns)), key=len)

    # Of two equally short tables, min takes the first, in which more ports stand for themselves.
    return min(map(lines, product(*[range(port, -1, -1) for port in range(len(ports))])), key=len)


def _place(name: str) -> tuple[int, int, str]:
    """By family, and then by width."""
    width = re.search(r"\d+", name)
    return [name.startswith(family) for family in FAMILIES].index(True), int(width[0]) if width else 0, name


def _cell(choices: Set[str]) -> str:
    aliases = [alias for alias, names in ALIASES.items() if names <= choices]
    return ", ".join(aliases + sorted(set(choices).difference(*map(ALIASES.__getitem__, aliases)), key=_place))


def _alike(by_soc: Iterable[Column]) -> dict[str, Column]:
    """Joins the SoCs that have the same column."""
    socs = defaultdict(list)
    for soc, column in zip(SOCS, by_soc, strict=True):
        socs[column].append(soc.removeprefix("ascend"))
    return {", ".join(names): column for column, names in socs.items()}


def tables() -> Iterator[str]:
    """One for each set of SoCs. Operators with the same dtypes share a line."""
    found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for op in operators().values():
        if op.name == "cast":
            continue
        ports, by_marks = op.inputs + op.outputs, defaultdict(list)
        for row, marks in combinations(op).items():
            by_marks[marks].append(row)
        for marks, rows in by_marks.items():
            (mark,) = set(marks) - {ABSENT}
            socs = ", ".join(soc for soc, each in zip(SOCS, marks, strict=True) if each != ABSENT)
            for line in factored(ports, rows):
                cells = [f"`{port}`: {_cell(choices)}" for port, choices in zip(ports, line, strict=True)]
                found[socs]["; ".join(cells)].append(op.name + (f" ({NOTES[mark]})" if mark else ""))
    for socs in sorted(found, key=len, reverse=True):
        yield f"## On {socs}\n\n| operator | dtypes |\n|---|---|"
        yield from (f"| {', '.join(names)} | {line} |" for line, names in found[socs].items())
        yield ""


def cast_grid() -> Iterator[str]:
    """A table would take a hundred lines."""
    found = {(x.name, y.name): marks for (x, y), marks in combinations(operators()["cast"]).items()}
    names = sorted({name for pair in found for name in pair}, key=_place)
    letters, absent = ascii_letters[: len(names)], (ABSENT,) * len(SOCS)
    grids = _alike(
        tuple("".join(SIGNS[found.get((x, y), absent)[soc]] for y in names) for x in names) for soc in range(len(SOCS))
    )

    def line(label: str, rows: Iterable[str]) -> str:
        return f"{label:16}" + "".join(f"{' '.join(wrap(row, 7)):35}" for row in rows).rstrip()

    yield f"## cast\n\n{GRID_LEGEND}\n```text"
    yield " " * 16 + "".join(f"{socs:35}" for socs in grids).rstrip()
    yield line("", [letters] * len(grids))
    for letter, name, *rows in zip(letters, names, *grids.values(), strict=True):
        yield line(f"{letter} {name}", rows)
    yield "```\n"


def bounds() -> Iterator[str]:
    yield "## Algorithms and their bounds\n"
    yield "A bound is the greatest distance from the correctly rounded result, in units in the last place, for"
    yield "float32 / float16. A dash means that the chip lacks the [algorithm](math.md#algorithms).\n"
    lines = defaultdict(list)
    for name, algorithms in ALGORITHMS.items():
        op = operators()[name]
        for each in algorithms.values():
            ulps = [[bound(name, each.name, row[0], soc) for row in op.socs.get(soc, ())] for soc in SOCS]
            cells = [" / ".join(ABSENT if one is None else str(one) for one in found) for found in ulps]
            lines[(f"`{each.name}` | {'flushed' if each.flushes else 'kept'}", *cells)].append(name)
    keys = sorted(lines)
    labels, *by_soc = zip(*keys, strict=True)
    columns = {socs: column for socs, column in _alike(by_soc).items() if any(column)}
    yield f"| operators | `algo` | subnormals | {' | '.join(columns)} |"
    yield "|---" * (3 + len(columns)) + "|"
    for key, *row in zip(keys, labels, *columns.values(), strict=True):
        names = "all" if len(lines[key]) == len(ALGORITHMS) else ", ".join(lines[key])
        yield f"| {names} | {' | '.join(row)} |"


def page() -> str:
    return "\n".join([INTRODUCTION, *tables(), *cast_grid(), *bounds(), ""])


if __name__ == "__main__":
    PAGE.write_text(page())
