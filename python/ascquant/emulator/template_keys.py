"""Template tiling keys: the keys that ASCENDC_TPL_ARGS_DECL and ASCENDC_TPL_SEL allow, and what each one selects."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from .._core.registry import library_folder
from .programs import CompileError
from .scan import calls, number, split_call

RANGE, LIST, MIX = range(3)
KERNEL_TYPES = {0: "AIV_ONLY", 1: "AIC_ONLY", 4: "MIX_AIV_1_0", 5: "MIX_AIC_1_0", 6: "MIX_AIC_1_1", 7: "MIX_AIC_1_2"}
KERNEL_TYPES |= {8: "AICORE", 9: "VECTORCORE", 10: "MIX_AICORE", 11: "MIX_VECTOR_CORE"}

# A number, or the name of one of CANN's dtypes or formats, such as "C_DT_FLOAT".
Value = int | str


@dataclass(frozen=True)
class Parameter:
    kind: str
    bits: int
    values: list[Value]

    def code(self, value: Value) -> int:
        """Its bits in a key. Only an unsigned integer is stored as its place in the declaration."""
        return self.values.index(value) if self.kind == "UINT" else _as_number(value)

    def argument(self, value: Value) -> str:
        return f"TypeFromId<{_as_number(value)}>::type" if self.kind == "DATATYPE" else str(_as_number(value))


@dataclass(frozen=True)
class Selection:
    """What one key selects."""

    values: dict[str, Value]
    arguments: str
    macros: dict[str, str]


@cache
def _named_codes() -> dict[str, int]:
    kernel = library_folder() / "emulator/kernel"
    text = "".join((kernel / name).read_text(encoding="utf-8") for name in ("dtype_codes.h", "compat/format_codes.h"))
    return {f"C_{name}": int(code) for name, code in re.findall(r"#define (\w+) (\d+)", text)}


def _as_number(value: Value) -> int:
    return _named_codes()[value] if isinstance(value, str) else value


def _values(kind: str, name: str, texts: Iterable[str]) -> list[Value]:
    # CANN passes over any other name. ASCENDC_TPL_INPUT only tells it which keys an argument's dtype rules out.
    found = (word if (word := text.split("::")[-1]) in _named_codes() else number(text) for text in texts)
    if not (values := [value for value in found if value is not None]):
        raise CompileError(f"error: the template parameter {name} has no value that is a literal or a macro")
    if kind != "UINT":
        return values
    mode, *rest = map(_as_number, values)
    if mode == LIST:
        return [*rest]
    if mode not in (RANGE, MIX) or not rest or len(rest) <= 2 * rest[0]:
        raise CompileError(f"error: the template parameter {name} needs ASCENDC_TPL_UI_LIST, or a count of ranges")
    ends, listed = rest[1 : 1 + 2 * rest[0]], rest[1 + 2 * rest[0] :]
    spans = [range(first, last + 1) for first, last in zip(ends[::2], ends[1::2], strict=True)]
    return [*itertools.chain(*spans, listed if mode == MIX else [])]


def _items(texts: Iterable[str], suffix: str) -> Iterator[tuple[str, list[str]]]:
    for text in texts:
        if not (kind := re.match(rf"ASCENDC_TPL_(\w+)_{suffix}\s*\(\s*[^\s)]", text)):
            raise CompileError(f"error: {text} is not an ASCENDC_TPL_*_{suffix} with arguments")
        yield kind[1], split_call(text)


def _declared(texts: list[str]) -> dict[str, Parameter]:
    parameters = {}
    for kind, (name, *rest) in _items(texts, "DECL"):
        bits = (number(rest.pop(0)) or 0) if kind == "UINT" and rest else 1 if kind == "BOOL" else 8
        parameter = parameters[name] = Parameter(kind, bits, _values(kind, name, rest))
        if any(parameter.code(value) >> bits for value in parameter.values):
            raise CompileError(f"error: the values of the template parameter {name} do not fit its {bits} bits")
    if (bits := sum(parameter.bits for parameter in parameters.values())) > 64:
        raise CompileError(f"error: the template parameters take {bits} bits, and a tiling key has 64")
    return parameters


def _kernel_type(code: Value) -> dict[str, str]:
    return {"AQ_KERNEL_TYPE": f"KERNEL_TYPE_{KERNEL_TYPES.get(_as_number(code), 'MAX')}"}


def _selected(parameters: dict[str, Parameter], texts: list[str]) -> Iterator[tuple[int, Selection]]:
    chosen, macros = {}, {}
    for kind, (name, *rest) in _items(texts, "SEL"):
        if kind == "TILING_STRUCT":
            macros["AQ_TILING_STRUCT"] = ", ".join([name, *rest])
        elif kind == "KERNEL_TYPE":
            macros |= _kernel_type(_values(kind, kind, [name])[0])
        elif kind == "DETERMINISTIC":
            macros |= {"DETERMINISTIC_MODE": "1"} if number(name) else {}
        else:
            chosen[name] = _values(kind, name, rest)
            if name not in parameters or not set(chosen[name]) <= set(parameters[name].values):
                raise CompileError(f"error: ASCENDC_TPL_SEL selects {name} = {chosen[name]}, which is not declared")
    if missing := [name for name in parameters if name not in chosen]:
        raise CompileError(f"error: an ASCENDC_TPL_ARGS_SEL selects no value for {', '.join(missing)}")
    for values in itertools.product(*(chosen[name] for name in parameters)):
        key, shift, own, arguments = 0, 0, macros, []
        for parameter, value in zip(parameters.values(), values, strict=True):
            key, shift = key | parameter.code(value) << shift, shift + parameter.bits
            own = own | _kernel_type(value) if parameter.kind == "KERNEL_TYPE" else own
            arguments.append(parameter.argument(value))
        yield key, Selection(dict(zip(parameters, values, strict=True)), f"<{', '.join(arguments)}>", own)


def template_keys(text: str) -> dict[int, Selection]:
    """Empty for a kernel that declares none."""
    declaration = next(calls(text, "ASCENDC_TPL_ARGS_DECL"), None)
    if declaration is None:
        return {}
    parameters = _declared(declaration[1:])
    return dict(pair for texts in calls(text, "ASCENDC_TPL_ARGS_SEL") for pair in _selected(parameters, texts))
