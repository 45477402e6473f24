"""A user's kernel as source: its tiling keys, and the text that is compiled for each."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from .._core.call import whole_number
from .compiler import preprocess
from .host_tiling import kernel_side
from .scan import SCAN_PRELUDE, Scan
from .socs import Soc
from .template_keys import Selection, Value, template_keys

# A number, or the values of a template tiling key's parameters by name.
TilingKey = int | Mapping[str, Value]

LAUNCH = re.compile(r"<<<[^;<\"]+?>>>(?=\s*\()")


def _listing(items: Sequence[object]) -> str:
    return ", ".join(map(str, items[:12])) + ", ..." * (len(items) > 12)


class Source:
    def __init__(
        self, path: Path, entry: str, soc: Soc, macros: Mapping[str, object], folders: list[Path], tiling: list[Path]
    ) -> None:
        self.entry, self.soc = entry, soc
        self.options = [*(f"-D{name}={value}" for name, value in macros.items()), *(f"-I{each}" for each in folders)]
        structs = kernel_side(tiling, folders, lambda text: preprocess(text, soc, self.options)) if tiling else ""
        self._body = f'{structs}#include "{path}"\n'
        # Host code beside a kernel may launch it, in a syntax that g++ lacks. That code never runs here.
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        if (plain := LAUNCH.sub(lambda launch: "\n" * launch[0].count("\n"), text)) != text:
            self._body = f'{structs}#line 1 "{path}"\n{plain}\n#line 1 "aq_entry.cpp"\n'
            self.options.append(f"-iquote{path.parent}")
        self._first = self._scan(0)

    def _scan(self, key: int) -> Scan:
        text = f"#define TILING_KEY_VAR {key}UL\n{SCAN_PRELUDE}{self._body}"
        return Scan(preprocess(text, self.soc, self.options), self.entry)

    @cached_property
    def _selections(self) -> dict[int, Selection]:
        is_template = re.search(rf"\btemplate\s*<[^;{{}}]*\b{re.escape(self.entry)}\s*\(", self._first.text)
        return template_keys(self._first.text) if is_template else {}

    @cached_property
    def keys(self) -> dict[int, dict[str, Value]]:
        return {key: each.values for key, each in self._selections.items()} or {
            key: {} for key in self._first.tested_keys()
        }

    @cached_property
    def needs_key(self) -> bool:
        """Whether each key needs a build of its own."""
        return bool(self._selections) or self._first.needs_constant_key()

    def number_of(self, key: TilingKey) -> int:
        if not isinstance(key, Mapping):
            return whole_number("tiling_key", key, 2**64 - 1, least=0)
        fitting = [number for number, each in self._selections.items() if key.items() <= each.values.items()]
        if len(fitting) != 1:
            choices = _listing([self.keys[number] for number in fitting or self._selections]) or "none"
            raise ValueError(f"tiling_key {dict(key)} fits {len(fitting)} template tiling keys; they are {choices}")
        return fitting[0]

    def require_among(self, key: int, known: Sequence[int]) -> None:
        """CANN builds a kernel for the keys that it names, if it names any, and for no other."""
        if known and key not in known:
            raise ValueError(f"tiling_key is {key}; {self.entry} has the keys {_listing(known)}")

    def text(self, key: int | None) -> str:
        """What is compiled for one key, or with None for all at once."""
        scan = self._scan(key) if key else self._first
        if key is not None:
            self.require_among(key, list(self._selections) or scan.tested_keys())
        selection = self._selections.get(key or 0, Selection({}, "", {}))
        macros = selection.macros | ({} if key is None else {"TILING_KEY_VAR": f"{key}UL"})
        return (
            "".join(f"#define {name} {value}\n" for name, value in macros.items())
            + scan.choose_struct(key is not None)
            + f'#include "../kernel/user_entry.h"\n{self._body}AQ_USER_ENTRY({self.entry}{selection.arguments})\n'
        )
