"""The operators as their OpDefs declare them. The build writes this table; nothing in Python repeats it."""

import json
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .dtypes import BY_CODE, INT32, DType
from .errors import LaunchError

Row = tuple[DType, ...]

# These operators' ports have Huawei's names in CANN. In Python a scale multiplies x, and a descale multiplies y.
DYNAMIC = ("dynamic_quant", "dynamic_block_quant", "dynamic_mx_quant", "swiglu_quant", "block_dequant", "mx_dequant")
_IN_PYTHON = {"scale": "descale", "mxscale": "descale", "group_index": "group_list"}


@dataclass(frozen=True, eq=False)
class Operator:
    name: str  # in Python
    type: str  # in CANN
    inputs: tuple[str, ...]
    attrs: dict[str, float | str]  # defaults, in order
    outputs: tuple[str, ...]
    socs: dict[str, tuple[Row, ...]]  # a row has a dtype for each input and output
    dtypes: dict[str, tuple[DType, ...]]  # what each port takes on any SoC
    cann_names: dict[str, str]  # of the ports, which go by their Python names everywhere else
    optional: tuple[str, ...] = ()  # the inputs that may be left out
    value_depend: tuple[str, ...] = ()  # the inputs whose values the host may pass, as a list of integers


@cache
def library_folder() -> Path:
    # An editable install keeps the built files apart from the sources.
    for package in sys.modules["ascquant"].__path__:
        if (folder := Path(package, "lib")).is_dir():
            return folder
    raise LaunchError("ascquant was imported from its sources and is not built; install it with `pip install .`")


def _with_either_list(rows: tuple[Row, ...], at: int) -> tuple[Row, ...]:
    """CANN chooses a kernel without regard to an optional input, so a row with an int64 list serves int32 too."""
    return (*rows, *[(*row[:at], INT32, *row[at + 1 :]) for row in rows])


@cache
def operators() -> dict[str, Operator]:
    table = {}
    for op in json.loads((library_folder() / "ops.json").read_bytes()):
        socs = {soc: tuple(tuple(BY_CODE[code] for code in row) for row in rows) for soc, rows in op["socs"].items()}
        if "group_index" in op["optional"]:
            socs = {soc: _with_either_list(rows, op["inputs"].index("group_index")) for soc, rows in socs.items()}
        columns = zip(*(row for rows in socs.values() for row in rows), strict=True)
        renamed = _IN_PYTHON if op["name"] in DYNAMIC else {}
        ports = {renamed.get(port, port): port for port in op["inputs"] + op["outputs"]}
        table[op["name"]] = Operator(
            name=op["name"],
            type=op["type"],
            inputs=tuple(ports)[: len(op["inputs"])],
            attrs={attr["name"]: attr["default"] for attr in op["attrs"]},
            outputs=tuple(ports)[len(op["inputs"]) :],
            socs=socs,
            dtypes={port: tuple(dict.fromkeys(column)) for port, column in zip(ports, columns, strict=True)},
            cann_names=ports,
            optional=tuple(port for port in ports if ports[port] in op["optional"]),
            value_depend=tuple(op["value_depend"]),
        )
    return table
