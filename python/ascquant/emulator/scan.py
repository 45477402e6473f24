"""What a kernel's preprocessed text says about its tiling keys and structs. CANN's build finds them the same way."""

import ast
import re
from collections.abc import Iterator

from .programs import CompileError

# What precedes the kernel in a scan. The macros that the scan looks for stay undefined, so they survive it.
SCAN_PRELUDE = '#define AQ_SCANNING\n#include "kernel_operator.h"\n'
DIRECTIVE = re.compile(r"^#.*", re.MULTILINE)
LITERAL = re.compile(r'"(?:\\.|[^"\\\n])*"')


def split_call(text: str, start: int = 0) -> list[str]:
    """The arguments between the first parenthesis from `start` and its partner."""
    begin = text.index("(", start) + 1
    arguments, depth = [], 0
    for mark in re.compile(rf"{LITERAL.pattern}|[(),]").finditer(text, begin):
        if depth == 0 and mark[0] in ",)":
            arguments.append(text[begin : mark.start()].strip())
            begin = mark.end()
        depth += {"(": 1, ")": -1}.get(mark[0], 0)
        if depth < 0:
            return [argument for argument in arguments if argument]
    raise CompileError(f"error: a parenthesis is never closed in {text[start : start + 60]!r}")


def calls(text: str, macro: str) -> Iterator[list[str]]:
    """The arguments of each use of a macro."""
    return (split_call(text, use.start()) for use in re.finditer(rf"\b{macro}\s*\(", text))


def number(text: str) -> int | None:
    """The value of integer arithmetic on literals, or None for anything else."""
    plain = re.sub(r"(?i)\b(0x[\da-f]+|\d+)[ul]*\b", r"\1", text.replace("'", ""))
    plain = re.sub(r"\b0(?=\d)", "0o", plain.replace("true", "1").replace("false", "0").replace("/", "//"))
    try:
        tree = ast.parse(" ".join(plain.split()), mode="eval")
        kinds = ast.Expression | ast.BinOp | ast.UnaryOp | ast.Constant | ast.operator | ast.unaryop
        arithmetic = all(isinstance(node, kinds) and not isinstance(node, ast.Pow) for node in ast.walk(tree))
        value = eval(compile(tree, "a macro's argument", "eval")) if arithmetic else None
    except (SyntaxError, ArithmeticError, TypeError, ValueError):
        return None
    return value if isinstance(value, int) else None


class Scan:
    def __init__(self, preprocessed: str, entry: str) -> None:
        self.text, self.entry = DIRECTIVE.sub("", preprocessed), entry
        self._expands_key = "#define TILING_KEY_VAR " in preprocessed

    def tested_keys(self) -> list[int]:
        """Empty if one of them is a variable, whose value only the compiler knows."""
        tests = [*calls(self.text, "TILING_KEY_IS"), *calls(self.text, "TILING_KEY_LIST")]
        keys = {number(each) for test in tests for each in test}
        return [] if None in keys else sorted(key for key in keys if key is not None)

    def needs_constant_key(self) -> bool:
        as_constant = self._expands_key or re.search(r"\bconstexpr\b[^;{]*\bTILING_KEY_(IS|LIST)\b", self.text)
        return bool(as_constant or (self._structs_of_keys() and re.search(r"\bGET_TILING_DATA\b", self.text)))

    def _host_structs(self) -> dict[str, str]:
        """By "" or by key. One header may serve several operators, and then this entry's own come first."""
        found: dict[str, dict[str, str]] = {}
        for op, struct in calls(self.text, "REGISTER_TILING_DATA_CLASS"):
            if op != f"{struct}Op":  # how CANN registers a struct inside another
                name, key = re.findall(r"^(.*?)(?:_(\d+))?$", op)[0]
                found.setdefault(name.lower(), {})[key] = struct
        return found.get(self.entry.split("<")[0].replace("_", "").lower()) or next(iter(found.values()), {})

    def _structs_of_keys(self) -> list[tuple[str, str]]:
        """Conditions on TILING_KEY_VAR, each with its struct."""
        own = [(test.strip('"'), ", ".join(name)) for test, *name in calls(self.text, "REGISTER_TILING_FOR_TILINGKEY")]
        return own or [(f"TILING_KEY_VAR == {key}", struct) for key, struct in self._host_structs().items() if key]

    def choose_struct(self, constant_key: bool) -> str:
        """Directives that define AQ_TILING_STRUCT, the struct that GET_TILING_DATA reads."""
        defaults = {", ".join(name) for name in calls(self.text, "REGISTER_TILING_DEFAULT")}
        if not defaults and (registered := self._host_structs().get("")):
            defaults = {registered}
        choices = self._structs_of_keys() if constant_key else []
        # With several defaults, each function's own is in scope.
        choices += [("1", name) for name in defaults if len(defaults) == 1]
        branches = "".join(f"#elif {test}\n#define AQ_TILING_STRUCT {name}\n" for test, name in choices)
        return f"#ifdef AQ_TILING_STRUCT\n{branches}#endif\n"
