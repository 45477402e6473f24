"""The launch cache. A plan is all that a call's launches need but its arrays, and is kept for the next call like it.

On a small input Python takes most of the time, and most of that would go into checking and describing the same shapes.
"""

from collections import OrderedDict
from collections.abc import Hashable, Sequence

import numpy as np

from .._core import dtypes
from .._core.call import Call
from .._core.declaration import Arguments, Declaration
from .._core.memory import LISTS, Array, Memory
from .._core.results import Results
from .._core.subnormals import keeping_subnormals
from .aclnn import Ports, Request
from .target import HOST, Device

KEPT_PLANS = 512
_UNCHANGING = (type(None), str, int, float, np.generic)


def _ports(launch: Call) -> Ports:
    inputs = [
        each.array if each.array is None or type(each.array) is list else (each.shape, each.dtype)
        for each in launch.inputs
    ]
    return [*inputs, *launch.outputs]


class Plan:
    """It holds no array of the caller's, and never changes."""

    def __init__(self, declaration: Declaration, call: Call) -> None:
        self._memory = memory = call.memory
        self._device = memory if isinstance(memory, Device) else HOST
        self._target = target = self._device.target()
        launches = declaration.launches(call, target.soc)
        self._results = Results(memory, call.op, call.outputs)
        self._between = [Results(memory, call.op, launch.outputs) for launch in launches[:-1]]
        self._tensors = [at for at, array in enumerate(call.arrays) if array is not None and type(array) is not list]
        self._guards = [each.guard for each in call.inputs if each.guard]
        self._requests = [Request(target.library, call.op, _ports(launch), launch.attrs) for launch in launches]

    def holds_for(self, arguments: Arguments) -> bool:
        """For arguments with the signature of its own."""
        for guard in self._guards:
            if not guard(arguments):
                return False
        return self._device.target() is self._target

    def run(self, inputs: Sequence[Array], out: object) -> tuple[Array, ...]:
        memory, device, library = self._memory, self._device, self._target.library
        results = self._results.of(inputs, out)
        sources: Sequence[Array] = [
            memory.integers(each) if type(each := inputs[at]) in LISTS else memory.dense(each) for at in self._tensors
        ]
        for at, request in enumerate(self._requests):
            made = self._between[at].of((), None) if at < len(self._between) else results
            library.submit(request, map(memory.address, (*sources, *made)), device.workspace, device.stream)
            sources = made
        return results


_kept: OrderedDict[Hashable, Plan] = OrderedDict()  # the one used longest ago comes first
forget = _kept.clear


def _follows_from_key(declaration: Declaration, call: Call, arguments: Arguments) -> bool:
    """Whether each input is absent, a guarded list or the argument itself, and no option can change."""
    for each, given in zip(call.inputs, arguments, strict=False):
        itself = each.array is given and type(given) in call.memory.KINDS
        if not (itself or given is None or (each.guard and type(given) in LISTS)):
            return False
    options = [arguments[at] for at in range(len(call.inputs), len(arguments)) if at not in declaration.sequences]
    return all(isinstance(option, _UNCHANGING) or dtypes.find(option) for option in options)


def run_once(declaration: Declaration, call: Call, out: object = None) -> tuple[Array, ...]:
    if declaration.without_kernel and not declaration.has_kernel(call):
        results = call.results(out)
        declaration.without_kernel(*call.arrays, *results)
        return results
    return Plan(declaration, call).run(call.arrays, out)


@keeping_subnormals  # for the checks, and for tiling, which narrows a float attribute on this thread
def run(declaration: Declaration, memory: Memory, arguments: Arguments, out: object = None) -> tuple[Array, ...]:
    """Checks a call and runs it, as `run_once` does."""
    key: tuple[Hashable, ...] = declaration, memory.signature(arguments)
    for at in declaration.sequences:  # a signature has only their lengths
        key += (repr(arguments[at]),)
    try:
        plan = _kept.pop(key, None)
    except TypeError:  # an argument has no hash
        return run_once(declaration, declaration.check(memory, arguments), out)
    if plan is None or not plan.holds_for(arguments):
        call = declaration.check(memory, arguments)
        if not (_follows_from_key(declaration, call, arguments) and declaration.has_kernel(call)):
            return run_once(declaration, call, out)
        plan, arguments = Plan(declaration, call), call.arrays
        if len(_kept) >= KEPT_PLANS:
            _kept.popitem(last=False)
    _kept[key] = plan
    return plan.run(arguments, out)
