"""Fills a kernel's tiling struct from Python. The compiler's debug information gives its layout."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import ml_dtypes
import numpy as np

from .._core.call import whole_number
from .._core.memory import Array

ENTRY = re.compile(r"^ <(\d+)><([0-9a-f]+)>: Abbrev Number: \d+ \(DW_TAG_(\w+)\)\n((?:    .*\n)*)", re.MULTILINE)
ATTRIBUTE = re.compile(r"DW_AT_(\w+)\s*: (?:\(indirect.*?\): )?(.*)")
# By DWARF's encoding: bool, float, and the signed and unsigned integers and characters.
KINDS = {2: "b", 4: "f", 5: "i", 6: "i", 7: "u", 8: "u"}
SCALARS: dict[str, type[np.generic]] = {"half": np.float16, "bfloat16_t": ml_dtypes.bfloat16}


class Tiling:
    """An argument that is the kernel's tiling data, by the names of its fields. The others are zero.

    An array takes a sequence, which may be shorter, and a nested struct takes a dict. `struct` names the struct, which
    is necessary only if the kernel reads several that have these fields in different places.
    """

    def __init__(self, struct: str | None = None, /, **fields: object) -> None:
        self.struct, self.fields = struct, fields


@dataclass
class _Entry:
    tag: str
    attributes: dict[str, str]
    children: list["_Entry"] = field(default_factory=list)

    def number(self, name: str, default: int = 0) -> int:
        return int(self.attributes[name].split()[0].strip("<>"), 0) if name in self.attributes else default


def _plain(entries: Mapping[int, _Entry], kind: _Entry) -> _Entry:
    """Without aliases and qualifiers. An enum is its integer."""
    wraps = "type" in kind.attributes and kind.tag not in ("pointer_type", "array_type")
    return _plain(entries, entries[kind.number("type")]) if wraps else kind


def _fields(entries: Mapping[int, _Entry], struct: _Entry) -> Iterator[tuple[str, np.dtype[Any], int]]:
    for child in struct.children:
        placed = "data_member_location" in child.attributes or struct.tag == "union_type"
        if child.tag in ("member", "inheritance") and placed:
            kind, offset = entries[child.number("type")], child.number("data_member_location")
            if "name" in child.attributes:
                yield child.attributes["name"], _dtype(entries, kind), offset
            else:  # a base class, or a union without a name
                yield from ((name, dtype, offset + at) for name, dtype, at in _fields(entries, _plain(entries, kind)))


def _dtype(entries: Mapping[int, _Entry], kind: _Entry) -> np.dtype[Any]:
    kind = _plain(entries, kind)
    size = kind.number("byte_size")
    if kind.tag == "base_type":
        return np.dtype(f"{KINDS[kind.number('encoding')]}{size}")
    if kind.tag == "pointer_type":
        return np.dtype(np.uint64)
    if kind.tag == "array_type":
        shape = [axis.number("count", axis.number("upper_bound", -1) + 1) % 2**64 for axis in kind.children]
        element = _dtype(entries, entries[kind.number("type")])
        return np.dtype((element.base, (*shape, *element.shape)))
    if scalar := SCALARS.get(kind.attributes.get("name", "")):
        return np.dtype(scalar)
    fields = {name: (dtype, offset) for name, dtype, offset in _fields(entries, kind)}
    formats, offsets = [dtype for dtype, _ in fields.values()], [offset for _, offset in fields.values()]
    return np.dtype({"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size})


def structs_read(dump: str) -> list[tuple[str, np.dtype[Any]]]:
    """Those that a kernel reads: see aqTilingStruct in emulator/kernel/tiling.h."""
    entries: dict[int, _Entry] = {}
    parents: list[_Entry] = []
    for depth, offset, tag, body in ENTRY.findall(dump):
        entry = entries[int(offset, 16)] = _Entry(tag, dict(ATTRIBUTE.findall(body)))
        parents[int(depth) :] = [entry]
        if len(parents) > 1:
            parents[-2].children.append(entry)
    marks = [entry for entry in entries.values() if entry.attributes.get("name", "").startswith("aqTilingStruct")]
    kinds = [entries[entries[mark.number("type")].number("type")] for mark in marks]
    return [(kind.attributes.get("name", ""), dtype) for kind in kinds if (dtype := _dtype(entries, kind)).names]


def _assign(name: str, target: Array, value: Any) -> None:
    if target.ndim:
        if isinstance(value, bytes):
            value = np.frombuffer(value, target.dtype)
        if isinstance(value, str | Mapping) or not hasattr(value, "__len__") or len(value) > len(target):
            raise ValueError(f"{name} is an array; it takes a sequence of at most {len(target)}")
        for index, element in enumerate(value):
            _assign(f"{name}[{index}]", target[index, ...], element)
    elif (names := target.dtype.names) is not None:
        if not isinstance(value, Mapping):
            raise TypeError(f"{name} is a struct; it takes a dict")
        for key, member in value.items():
            if key not in names:
                raise ValueError(f"{name} has no field {key}; its fields are {', '.join(names)}")
            _assign(f"{name}.{key}", target[key], member)
    elif target.dtype.kind in "iu":
        limits = np.iinfo(target.dtype)
        target[...] = whole_number(name, int(value) if isinstance(value, bool) else value, limits.max, limits.min)
    elif isinstance(value, int | float | np.generic):
        target[...] = value
    else:
        raise TypeError(f"{name} is a {type(value).__name__}; it must be a number")


def fill(tiling: Tiling, structs: list[tuple[str, np.dtype[Any]]]) -> bytes:
    wanted = tiling.struct and tiling.struct.split("<")[0].split("::")[-1]
    named = [(name, dtype) for name, dtype in structs if wanted in (None, name.split("<")[0])]
    fitting = [(name, dtype) for name, dtype in named if set(tiling.fields) <= set(dtype.names or ())]
    if not fitting and len(named) != 1:
        read = ", ".join(name for name, _ in structs) or "none with GET_TILING_DATA or its like"
        raise ValueError(f"no tiling struct matches this {wanted or 'Tiling'} and its fields; the kernel reads {read}")
    filled = []
    for name, dtype in fitting or named:
        _assign(name, data := np.zeros((), dtype), tiling.fields)
        filled.append(data.tobytes())
    if len({data.rstrip(b"\0") for data in filled}) > 1:
        raise ValueError(f"these fields fit {' and '.join(name for name, _ in fitting)}; give Tiling the struct's name")
    return max(filled, key=len)
