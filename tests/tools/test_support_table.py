import re
import runpy
from collections import defaultdict
from itertools import product

import pytest

from ascquant._core.registry import operators
from ascquant.emulator import SOCS
from ascquant.ops.cast import launches
from helpers import ROOT

PAGE = runpy.run_path(str(ROOT / "scripts/support_table.py"))["page"]()


def test_the_page_is_current():
    assert (ROOT / "docs/reference/support.md").read_text() == PAGE, "run scripts/support_table.py"


def read_grid():
    titles, _, *lines = re.search(r"```text\n(.*?)\n```", PAGE, re.DOTALL)[1].splitlines()
    names = [line.split()[1] for line in lines]
    marks = defaultdict(dict)
    for title in re.finditer(r"\w+(, \w+)*", titles):
        for source, line in zip(names, lines, strict=True):
            signs = line[title.start() :].partition("  ")[0].replace(" ", "")
            for result, sign in zip(names, signs, strict=True):
                mark = {"#": "yes", "=": "renamed", "2": "two", ".": "-"}[sign]
                marks[source, result] |= {f"ascend{soc}": mark for soc in title[0].split(", ")}
    return marks


def read_back(op):
    """Each combination of dtypes that the page gives an operator, with its marks."""
    if op.name == "cast":
        yield from read_grid().items()
        return
    spelled = PAGE.replace("floats", "float16, float32, bfloat16").replace("FP8", "float8_e4m3fn, float8_e5m2")
    for socs, table in re.findall(r"^## On (.*)\n\n((?:\|.*\n)+)", spelled, re.MULTILINE):
        for note, cells in re.findall(rf"[|,] {op.name}\b(?: \((.*?)\))?[^|`]*\| (`.*) \|", table):
            choices = dict(re.findall(r"`(\w+)`: ([^;]+)", cells))
            assert tuple(choices) == op.inputs + op.outputs
            for choice in product(*[cell.split(", ") for cell in choices.values()]):
                row = {}
                for port, name in zip(choices, choice, strict=True):
                    row[port] = row[name[4:-1]] if name.startswith("as `") else name
                yield tuple(row.values()), dict.fromkeys(SOCS, "-") | dict.fromkeys(socs.split(", "), note or "yes")


@pytest.mark.parametrize("op", operators().values(), ids=lambda op: op.name)
def test_the_lines_spell_out_the_opdefs_rows_once_each(op):
    listed = list(read_back(op))
    assert len(dict(listed)) == len(listed)
    for soc in SOCS:
        rows = {tuple(dtype.name for dtype in row) for row in op.socs.get(soc, ())}
        assert {row for row, marks in listed if marks[soc] == "yes"} == rows


def test_casts_of_two_launches_are_marked():
    marks = dict(read_back(operators()["cast"]))
    for soc in SOCS:
        twice = {(source.name, result.name) for (source, result), count in launches(soc).items() if count == 2}
        assert {pair for pair in marks if marks[pair][soc] == "two"} == twice


def test_what_runs_outside_the_ai_core_is_marked():
    assert dict(read_back(operators()["fill"]))["int32", "string", "string"] == dict.fromkeys(SOCS, "by NumPy")
    assert dict(read_back(operators()["add"]))[("float64",) * 3] == dict.fromkeys(SOCS, "by NumPy or torch")
