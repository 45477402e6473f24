"""What the tools need to know about an operator beyond its OpDef."""

import inspect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any, ClassVar

import numpy as np

import ascquant

from ... import npu, oracle
from ..._core.dtypes import BY_NAME, listing
from ..._core.registry import Operator, Row
from . import values
from .assumption import Assumption
from .benchmark import Benchmark, NpuBenchmark, against_torch, torch_function
from .call import Arguments, Builder, BuiltIn, Host, Options, Rng, Unreadable, Unusable, invoke
from .entry import Entry, Tensor, dtype_name
from .ulps import Distances
from .workload import Workload


class Cases:
    """The defaults suit an operator that works element by element, and has torch's function of its name as its peer."""

    aliases: tuple[str, ...] = ()  # other operators whose case lists this one can run
    spellings: ClassVar[dict[str, str]] = {}  # its inputs and attributes, by their other names in case lists
    neutral: ClassVar[Options] = {}  # attributes that only CANN's operator has, at the values that change nothing
    leans_on: tuple[str, ...] = ("grouped_quant_max",)  # the operators whose assumptions are tried before its own
    no_built_in = "CANN has no such operator"  # why `built_in` has nothing to compare
    profiled_as: tuple[str, ...] = ()  # other names that `call` takes
    detail = ""  # how a workload's description ends, with its fields in braces
    small: Workload | None = None  # the call on a few rows that `ascquant bench` times

    def __init__(self, op: Operator) -> None:
        self.op = op
        self.mode: Options = {}  # one of `modes`, for an operator whose inputs depend on it

    def in_mode(self, options: Options) -> "Cases":
        cases = type(self)(self.op)
        cases.mode = options
        return cases

    @property
    def function(self) -> Any:
        return getattr(ascquant, self.op.name)

    @property
    def oracle(self) -> Any:
        return getattr(oracle, self.op.name)

    @property
    def usual_dtype(self) -> str:
        """Of a workload."""
        port = next(port for port in self.op.inputs if port not in self.op.value_depend)
        names = [each.name for each in self.op.dtypes[port]]
        usual = "bfloat16", "float32", "int32", "int8", "float8_e4m3fn"
        return next((name for name in usual if name in names), names[0])

    def lacks(self, soc: str) -> str:
        """Why the operator cannot run on a SoC, if it cannot."""
        socs = self.op.socs
        return "" if socs.get(soc) else f"{soc} has no {self.op.name}; it runs on {listing(list(socs))}"

    def small_call(self, row: Row, shape: values.Shape = (5, 16)) -> tuple[tuple[Any, ...], Options]:
        """(args, kwargs) in the row's first mode, which every SoC has. The first input is from 1 to 7."""
        rng, mode = np.random.default_rng(0), next(iter(self.modes(row).values()))
        x = values.uniform(rng, shape, row[0].storage, (1, 7))
        inputs, options = self.in_mode(mode).arguments(rng, row, x, exhaustive=False)
        options = mode | options
        call: tuple[Any, Any] = invoke(lambda *args, **kwargs: (args, kwargs), self.op.name, inputs.values(), options)
        return call

    # For `ascquant check`.

    def rows(self, soc: str) -> tuple[Row, ...]:
        return self.op.socs.get(soc, ())

    def modes(self, row: Row) -> dict[str, Options]:
        """The options under which a dtype row is checked, by a name for each."""
        return {"": self.type_options(row[0].name, row[len(self.op.inputs)].name)}

    def has_mode(self, row: Row, options: Options, soc: str) -> bool:
        return True

    def type_options(self, source: str, result: str) -> Options:
        """What tells the operator the dtypes of its first input and output. A list may leave either empty."""
        accepted, given = inspect.signature(self.oracle).parameters, {"src_type": source, "dst_type": result}
        return {name: value for name, value in given.items() if value and name in accepted}

    def arguments(self, rng: Rng, row: Row, x: Host, exhaustive: bool) -> Arguments:
        """A call around a first input of the suite's choosing. If `exhaustive`, each of its values matters."""
        others = [values.wide(rng, x.shape, dtype.storage) for dtype in row[1 : len(self.op.inputs)]]
        return Arguments(dict(zip(self.op.inputs, [x, *others], strict=True)), {})

    def own_cases(self, row: Row) -> dict[str, Builder]:
        """What only this operator needs checked, by name."""
        return {}

    def assumptions(self) -> Iterable[Assumption]:
        """In order of dependence, so that the first failure is the one to read."""
        return ()

    def translate(self, entry: Entry) -> Entry:
        """A row of a case list, with this operator's own inputs and attributes."""
        name, ports, tensors = self.op.name, self.op.inputs, list(entry.tensors)
        spellings = {"dst_dtype": "dst_type"} | self.spellings
        attributes = {spellings.get(key, key): value for key, value in entry.attributes.items()}
        for key, neutral in self.neutral.items():
            if len(tensors) > len(ports) and (last := tensors[-1]) and last.scalar:
                tensors.pop()
                attributes.setdefault(key, neutral if {*last.wanted} == {neutral} and not last.deviation else last)
            if attributes.pop(key, neutral) != neutral:
                raise Unusable(f"its {key} is not {neutral}, and ascquant's {name} has no {key}")
        tensors += [None] * (len(ports) - len(tensors))
        first = next((each for each in tensors if each and not each.scalar), None)
        for at, (port, tensor) in enumerate(zip(ports, tensors, strict=False)):
            if (not tensor or tensor.scalar) and isinstance(value := attributes.get(port), int | float):
                dtype = tensor.dtype if tensor else np.asarray(value).dtype.name
                tensors[at] = tensor = Tensor.read((), dtype, attributes.pop(port))._replace(scalar=True)
            if first and tensor and tensor.scalar and tensor.kind <= first.kind:
                tensors[at] = tensor._replace(dtype=first.dtype)
        given = {port for port, each in zip(ports, tensors, strict=False) if each}
        if any(tensors[len(ports) :]) or set(ports) - {*given, *self.op.optional}:
            raise Unreadable(f"it has {sum(map(bool, tensors))} inputs, and {name} takes {', '.join(ports)}")
        for key in attributes.keys() - (inspect.signature(self.oracle).parameters.keys() - {"out"}):
            raise Unreadable(f"the attribute {key!r}, which is {attributes[key]!r}, is unknown to {name}")
        attributes |= {key: dtype_name(attributes[key]) for key in attributes.keys() & {"dst_type", "y_dtype"}}
        return replace(entry, tensors=tuple(tensors), attributes=attributes)

    def from_list(self, rng: Rng, entry: Entry) -> Arguments:
        """The call that a translated row describes."""
        types = {port: each.dtype for port, each in zip(self.op.inputs, entry.tensors, strict=False) if each}
        source = next(dtype for port, dtype in types.items() if port not in self.op.value_depend)
        named = self.type_options(source, entry.result)
        for dtype in types.values():
            # An array of a type that NumPy lacks would pass as the type that holds it.
            if dtype not in (BY_NAME[dtype].storage.name, named.get("src_type")):
                raise Unusable(f"{self.op.name} is not registered for inputs of {', '.join(types.values())}")
        inputs, options = entry.generate(rng, self.op.inputs)
        return Arguments(inputs, named | options)

    def distances(self, arguments: Arguments, actual: Host, expected: Host, soc: str) -> Distances | None:
        """For an operator that promises a bound, and not the oracle's bits."""
        return None

    def accepted(self, actual: Sequence[Host], *arguments: Any, **options: Any) -> Sequence[Host] | None:
        """For an operator that may give one of several results: `actual`, with all that it may not give put right."""
        return None

    def cause(self, arguments: Arguments, port: str, shape: values.Shape, index: values.Shape) -> str:
        """The inputs behind one element of an output."""
        shown = []
        for name, array in arguments.inputs.items():
            try:
                shown.append(f"{name} = {values.show_element(np.broadcast_to(array, shape), index)}")
            except ValueError:
                shown.append(f"{name} of shape {array.shape}")
        return ", ".join(shown)

    def unrounded(self, arguments: Arguments) -> Host | None:
        """The first output in float64, before it is rounded, for the plots."""
        return None

    def built_in(self, arguments: Arguments, soc: str) -> BuiltIn | str:
        """The same call of CANN's operator, or why there is none."""
        return self.no_built_in

    # For `ascquant bench` and `profile`.

    def call(self, workload: Workload) -> "partial[Any]":
        return partial(self.function, *[workload.x() for _ in self.op.inputs])

    def benchmarks(self, rows: int, columns: int, groups: int) -> Iterator[Benchmark]:
        """On the CPU."""
        if find_spec("torch") and not hasattr(import_module("torch"), self.op.name):
            return iter(())
        inputs = self.call(Workload(self.op.name, rows, columns, dtype=self.usual_dtype)).args
        return against_torch(self.usual_dtype, self.function, torch_function(self.op.name), inputs)

    def npu_benchmarks(self, rows: int, columns: int, groups: int) -> Iterator[NpuBenchmark]:
        if theirs := getattr(import_module("torch"), self.op.name, None):
            inputs = [on_npu(rows, columns) for _ in self.op.inputs]
            ours = partial(self.function, *inputs)
            yield NpuBenchmark(self.op.name, 4 * len(inputs) + 4, ours, partial(theirs, *inputs))


def on_npu(rows: int, columns: int) -> Any:
    """Positive float32 values."""
    return npu.to_device(np.abs(np.random.default_rng(0).standard_normal((rows, columns), np.float32)))
