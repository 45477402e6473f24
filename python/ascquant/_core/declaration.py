"""All that Python knows of an operator, read from one annotated function. See docs/internals/adding.md."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import update_wrapper
from typing import Annotated, Any, get_origin

from .call import Call, Output, one_launch
from .dtypes import BY_CODE
from .memory import Array, Memory
from .parameters import FLAG, Known, Option, Port
from .registry import operators

Arguments = Sequence[Any]  # a call's inputs in the OpDef's order, and then its options
Entry = Callable[[Arguments, object], tuple[Array, ...]]  # from those and `out` to the results

REQUIRED = inspect.Parameter.empty
DECLARATIONS: dict[str, "Declaration"] = {}


def _split(annotation: Any) -> tuple[Any, Any]:
    """Into the type that users see, and the Port or Option."""
    if get_origin(annotation) is Annotated:
        return annotation.__origin__, annotation.__metadata__[0]
    return annotation, FLAG if annotation is bool else Port()


@dataclass(eq=False)
class Declaration:
    """`body` has the public function's name, parameters and docstring. It gets each input as an Input and each option
    as its Option reads it, makes the checks that concern several of them, and returns the Output or Outputs.

    Attributes:
        convert: takes `out` and the arguments of a public call, and gives the arguments with numbers made into arrays.
        launches: a call's launches on a SoC, each on the outputs of the one before, or else UnsupportedError.
        without_kernel: writes the result from the inputs' arrays, where no kernel gives its dtype.
        derivative: for an operator that works element by element, each input's effect on the result. It takes a small
            change of that input and then, by name, what it needs of the inputs and the result.
    """

    body: Callable[..., Output | tuple[Output, ...]]
    convert: Callable[..., Arguments] | None = None
    launches: Callable[[Call, str], tuple[Call, ...]] = one_launch
    without_kernel: Callable[..., None] | None = None
    derivative: Mapping[str, Callable[..., Array]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.op = op = operators()[self.body.__name__]
        self.parameters = inspect.signature(self.body).parameters
        kinds = {name: _split(each.annotation)[1] for name, each in self.parameters.items() if name != "out"}
        self.ports: dict[str, Port] = {name: kinds.pop(name) for name in op.inputs}
        self.options: dict[str, Option] = kinds
        self.names = (*self.ports, *self.options)
        # In a torch schema, every parameter after a default needs one. A required dtype then gets the OpDef's.
        self.defaults: list[Any] = []
        for name in self.names:
            default = self.parameters[name].default
            if default is REQUIRED and any(each is not REQUIRED for each in self.defaults):
                default = BY_CODE[int(op.attrs[name])].name
            self.defaults.append(default)
        # This argument's library and device are the call's.
        self.leading = next(at for at, name in enumerate(op.inputs) if name not in op.value_depend)
        # The places of the options that have several entries.
        self.sequences = [self.names.index(name) for name, each in kinds.items() if isinstance(each.attr, tuple)]
        self._attr_sources = [name for name, each in kinds.items() if each.attr or name in op.attrs]

    def bind(self, given: Arguments, named: Mapping[str, Any]) -> Arguments:
        """The arguments of a torch operator, which leaves out those at their defaults."""
        rest = self.defaults[len(given) :]
        return (*given, *(map(named.get, self.names[len(given) :], rest) if named else rest))

    def read_options(self, arguments: Arguments) -> Known:
        known: Known = {}
        for (name, option), value in zip(self.options.items(), arguments[len(self.ports) :], strict=True):
            known[name] = option.read(self.op, name, value, known)
        return known

    def check(self, memory: Memory, arguments: Arguments) -> Call:
        op, known = self.op, self.read_options(arguments)
        for (name, port), value in zip(self.ports.items(), arguments, strict=False):
            known[name] = port.take(memory, op, name, value, known)
        outputs = self.body(**known)
        given: dict[str, Any] = {}
        for name in self._attr_sources:
            given |= self.options[name].attrs(name, known[name])
        attrs = {attr: given[attr] for attr in op.attrs}
        inputs = tuple([known[name] for name in op.inputs])
        return Call(memory, op, inputs, attrs, (outputs,) if isinstance(outputs, Output) else outputs)

    def has_kernel(self, call: Call) -> bool:
        return self.without_kernel is None or call.outputs[0].dtype in self.op.dtypes[self.op.outputs[0]]

    def function(self, entry: Entry) -> Callable[..., Any]:
        """A function with the public signature that calls `entry`.

        It is made from text, as a dataclass's __init__ is. Python then binds the arguments, which is quick and gives
        the usual errors, and torch.compile, which counts graphs by code object, keeps the operators apart.
        """
        name, single = self.op.name, len(self.op.outputs) == 1
        shown = [each.replace(annotation=_split(each.annotation)[0]) for each in self.parameters.values()]
        bare = inspect.Signature([each.replace(annotation=each.empty) for each in shown])
        call = f"entry(({', '.join(self.names)},), out){'[0]' * single}"
        source = f"def make(entry):\n  def {name}{bare}: return {call}\n  return {name}"
        scope: dict[str, Any] = {}
        exec(compile(source, f"<ascquant.{name}>", "exec"), globals(), scope)
        function: Any = update_wrapper(scope["make"](entry), self.body)
        result = Array if single else tuple.__class_getitem__((Array,) * len(self.op.outputs))
        function.__signature__ = inspect.Signature(shown, return_annotation=result)
        function.__annotations__ = {each.name: each.annotation for each in shown} | {"return": result}
        return function  # type: ignore[no-any-return]
