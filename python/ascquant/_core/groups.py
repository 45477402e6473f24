"""Group lists: which rows belong to which expert."""

from collections.abc import Sequence
from numbers import Integral
from typing import Annotated, Any

from .call import Input, choose
from .memory import LISTS, Array, Memory
from .parameters import Known, Option, Port, absent, take_array
from .registry import Operator

MAX_GROUPS = 65536
LIST_TYPES = ("cumsum", "counts")  # in the order of the group_list_type attribute


def _require_count(name: str, groups: int) -> None:
    if not 1 <= groups <= MAX_GROUPS:
        raise ValueError(f"{name} has {groups} groups; it must have 1 to {MAX_GROUPS}")


def _fault(name: str, values: list[int], rows: int, counts: bool, padded: bool, of: str) -> str | None:
    if min(values) < 0:
        at = values.index(min(values))
        return f"{name}[{at}] is {values[at]}; it must not be negative"
    if not counts and values != sorted(values):
        at = next(at for at in range(1, len(values)) if values[at] < values[at - 1])
        return f"{name}[{at}] is {values[at]}, after {values[at - 1]}; cumulative ends must not decrease"
    end = sum(values) if counts else values[-1]
    if end > rows:
        return f"{name} covers {end} rows, but {of} has only {rows}"
    if end < rows and not padded:
        return f"{name} covers {end} of the {rows} rows of {of}; pass padded=True if the rest are padding"
    return None


def _require_fit(name: str, values: list[int], rows: int, counts: bool, padded: bool, of: str) -> None:
    fault = _fault(name, values, rows, counts, padded, of)
    if fault is None:
        return
    if _fault(name, values, rows, not counts, padded, of) is None:
        meaning, other = ("cumulative ends", "cumsum") if counts else ("counts", "counts")
        fault += f". It would fit as {meaning}: did you mean group_list_type={other!r}?"
    raise ValueError(fault)


def list_as_array(
    memory: Memory, name: str, values: Sequence[Any], rows: int, counts: bool, padded: bool, of: str = "x"
) -> Array:
    """A group list that was given as a Python list is checked while it is still on the host."""
    _require_count(name, len(values))
    for value in values:
        if not isinstance(value, (int, Integral)) or isinstance(value, bool):
            raise TypeError(f"{name} holds {value!r}; it must hold integers")
    if (integers := memory.known_integers(values)) is None:
        return memory.integers(list(values))
    _require_fit(name, integers, rows, counts, padded, of)
    return memory.integers(integers)


class _GroupList(Port):
    """For the rows of the first input. A list on a device is never read back: the kernel clamps it."""

    def take(self, memory: Memory, op: Operator, name: str, value: object, known: Known) -> Input:
        if value is None and name in op.optional:
            return absent(op, name, known)
        at, rule = op.inputs.index(name), self._rule(op, known)
        if isinstance(value, LISTS):
            groups = take_array(memory, name, list_as_array(memory, name, value, *rule), op.dtypes[name])
            return groups._replace(
                guard=lambda given: set(map(type, given[at])) == {int} and not _fault(name, list(given[at]), *rule)
            )
        groups = take_array(memory, name, value, op.dtypes[name])
        if len(groups.shape) != 1:
            raise ValueError(f"{name} has shape {groups.shape}; it must have one dimension")
        _require_count(name, groups.shape[0])
        if not memory.READABLE:
            return groups
        _require_fit(name, groups.array.tolist(), *rule)
        return groups._replace(guard=lambda given: not _fault(name, given[at].tolist(), *rule))

    def as_tensor(self, memory: Memory, op: Operator, name: str, value: object, known: Known) -> Array:
        if not isinstance(value, LISTS):
            return super().as_tensor(memory, op, name, value, known)
        if not known[op.inputs[0]].shape:
            return memory.integers([0])  # the operator will refuse its first input
        return list_as_array(memory, name, value, *self._rule(op, known))

    @staticmethod
    def _rule(op: Operator, known: Known) -> tuple[int, bool, bool, str]:
        of = op.inputs[0]
        return known[of].shape[0], known["group_list_type"] == "counts", known["padded"], of


GroupList = Annotated[Array, _GroupList()]
ListType = Annotated[
    str, Option("str", lambda op, name, value, known: choose(name, value, LIST_TYPES), to_attr=LIST_TYPES.index)
]
