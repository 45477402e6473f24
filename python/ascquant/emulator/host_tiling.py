"""The tiling structs that an operator's host header declares with CANN's macros, as its kernel sees them.

The rest of such a header needs CANN's host libraries, so only the declarations are taken from it.
"""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from .programs import CompileError
from .scan import DIRECTIVE, calls

INCLUDE = re.compile(r'^\s*#\s*include\s*["<](.+?)[">].*$', re.MULTILINE)
STRUCT = re.compile(r"\bBEGIN_TILING_DATA_DEF\s*\(\s*(\w+)\s*\).*?\bEND_TILING_DATA_DEF\b", re.DOTALL)
CONSTANT = re.compile(r"\bconst(?:expr)?\s[\w:\s]*?\b(\w+)\s*(?:=\s*([^;{}]+)|\{([^;{}]+)\}\s*);")
ARRAY_SIZE = re.compile(r"(\bTILING_DATA_FIELD_DEF_ARR\s*\([^,]+,)([^,]+)")


def _flattened(path: Path, folders: Sequence[Path], seen: set[Path]) -> str:
    """The file, with the headers that can be found in their places, and without the others."""

    def included(directive: re.Match[str]) -> str:
        found = (file.resolve() for folder in (path.parent, *folders) if (file := folder / directive[1]).is_file())
        first = next(found, None)
        return "" if first is None or first.name == "tilingdata_base.h" else _flattened(first, folders, seen)

    if path in seen:
        return ""
    seen.add(path)
    return INCLUDE.sub(included, path.read_text(encoding="utf-8-sig", errors="replace"))


def kernel_side(headers: Sequence[Path], folders: Sequence[Path], preprocess: Callable[[str], str]) -> str:
    seen: set[Path] = set()
    text = DIRECTIVE.sub("", preprocess("\n".join(_flattened(header, folders, seen) for header in headers)))
    constants = {name: assigned or braced for name, assigned, braced in reversed(CONSTANT.findall(text))}

    def spelled_out(size: str, within: tuple[str, ...] = ()) -> str:
        def value(name: re.Match[str]) -> str:
            known = name[1] in constants and name[1] not in within
            return f"({spelled_out(constants[name[1]], (*within, name[1]))})" if known else name[0]

        return re.sub(r"(?:\w+::)*\b([A-Za-z_]\w*)", value, size)

    structs = {struct[1]: struct[0] for struct in STRUCT.finditer(text)}
    if not structs:
        raise CompileError(f"{headers[0]}: error: it has no BEGIN_TILING_DATA_DEF, so it is no tiling header")
    lines = ['#include "kernel_operator.h"', '#include "register/tilingdata_base.h"']
    for struct in structs.values():
        lines.append(ARRAY_SIZE.sub(lambda field: field[1] + spelled_out(field[2]), struct).replace("optiling::", ""))
    lines += [f"REGISTER_TILING_DATA_CLASS({', '.join(pair)})" for pair in calls(text, "REGISTER_TILING_DATA_CLASS")]
    return "\n".join(lines) + "\n"
