"""Runs one case and judges it."""

import shlex
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import numpy as np

from .._core import dtypes
from .._core.errors import UnsupportedError
from .._core.memory import NUMPY
from ..cases import Cases, cases_for
from ..cases.common.call import Arguments, Host, Unreadable, Unusable, invoke
from ..cases.common.entry import Stated
from ..cases.common.ulps import Distances
from ..emulator import CompileError, SanitizerError
from .case import Case, Earlier
from .compare import Comparison, Curve, compare, fill_with_garbage
from .devices import Device, Npu
from .saved import Archive

# Bytes after each output, which nothing may change. They are negative, so an atomic max that strays there shows.
GUARD_BYTES, GUARD = 512, 0xA5


@dataclass
class Swept:
    """The worst result of a sweep."""

    inputs: int
    ran: str  # the operator and the algorithm that were called, whose sequence is this case's too
    bound: int
    steps: int
    ulp: float  # from the exact value
    worst_input: list[str]  # bits
    ulp_by_binade: dict[int, float]  # by the sign and the exponent field of a float32 input


@dataclass
class Outcome:
    case: Case
    # "error" is a failure without a result to judge.
    verdict: Literal["passed", "mismatch", "error", "skipped"] = "passed"
    reason: str = ""
    comparisons: list[Comparison] = field(default_factory=list)
    built_in: str = ""  # how CANN's operator compared, on an NPU
    saved: str = ""
    replay: str = ""  # a command
    curve: Curve | None = None
    seconds: float = 0.0
    swept: Swept | None = None

    @property
    def status(self) -> str:
        return "failed" if self.verdict in ("mismatch", "error") else self.verdict


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def _guarded_garbage(expected: Host) -> Host:
    block = np.full(expected.nbytes + GUARD_BYTES, GUARD, np.uint8)
    out: Host = np.ndarray(expected.shape, expected.dtype, block)
    fill_with_garbage(out, expected)
    return out


def _checksums(inputs: dict[str, Host]) -> dict[str, int]:
    return {port: zlib.crc32(array.reshape(-1).view(np.uint8).data) for port, array in inputs.items()}


class _Trial:
    """A case whose arguments and right results are known."""

    def __init__(self, case: Case, cases: Cases, arguments: Arguments) -> None:
        self.case, self.cases, self.arguments = case, cases, arguments
        results = invoke(cases.oracle, case.op, arguments.inputs.values(), arguments.options)
        results = results if isinstance(results, tuple) else (results,)
        self.expected = {port: np.asarray(result) for port, result in zip(cases.op.outputs, results, strict=True)}
        self.actual: dict[str, Host] = {}
        if unknown := set(case.ports) - set(self.expected):
            raise Unusable(f"{case.op} has no output {unknown.pop()!r}")
        self.ports = case.ports or cases.op.outputs
        if set(case.stated[len(self.expected) :]) - {Stated()}:
            raise Unreadable(f"it has {len(case.stated)} outputs, and {case.op} gives {len(self.expected)}")
        for port, stated in zip(self.expected, case.stated, strict=False):
            self._require(port, stated)

    def _require(self, port: str, stated: Stated) -> None:
        """A row that expects another result describes another call, so it must not pass as this one."""
        array, options = self.expected[port], self.arguments.options
        dtype = dtypes.find(options.get("dst_type", options.get("src_type")))
        if port != self.cases.op.outputs[0]:
            dtype = next(each for each in self.cases.op.dtypes[port] if each.storage == array.dtype)
        if dtype is None or dtype.storage != array.dtype:
            dtype = dtypes.find(array.dtype) or dtypes.STRING
        shape = array.shape[: array.ndim - len(NUMPY.parts(dtype))]
        shape = (*shape[:-1], *(size * dtype.packing for size in shape[-1:]))
        if stated.dtype and dtypes.find(stated.dtype) is not dtype:
            raise Unusable(f"it expects {port} as {stated.dtype}, but {self.case.op} gives {dtype.name}")
        if not stated.fits(shape):
            raise Unreadable(f"it expects {port} of shape {stated.shape}, but {self.case.op} gives {shape}")

    def dtype(self, port: str) -> str:
        """An array does not say whether its bytes are hifloat8."""
        storage, allowed = self.expected[port].dtype, self.cases.op.dtypes[port]
        with suppress(TypeError):
            if (named := dtypes.parse("dst_type", self.arguments.options.get("dst_type"), allowed)).storage == storage:
                return named.name
        return str(storage.name)

    def compare(
        self, port: str, actual: Host, expected: Host, excused: Host | None = None, distances: Distances | None = None
    ) -> Comparison:
        result = compare(port, self.dtype(port), actual, expected, excused, distances)
        if result.mismatches:
            result.cause = self.cases.cause(self.arguments, port, result.shape, result.first)
        return result

    def run(self, device: Device, outcome: Outcome) -> list[str]:
        """The ways in which the operator broke its contract."""
        inputs, options = self.arguments
        before = _checksums(inputs)
        out = {port: _guarded_garbage(array) for port, array in self.expected.items()}
        try:
            device.run(self.case.op, list(inputs.values()), options, list(out.values()), self.case.delivery)
        finally:
            changed = [port for port, checksum in _checksums(inputs).items() if checksum != before[port]]
            if changed and callable(self.case.build):
                self.arguments = self.case.build(self.case.generator())
        self.actual = out
        inputs, options = self.arguments
        accepted = invoke(partial(self.cases.accepted, list(out.values())), self.case.op, inputs.values(), options)
        right = dict(zip(out, accepted, strict=True)) if accepted else self.expected
        for port in self.ports:
            distances = self.cases.distances(self.arguments, out[port], right[port], device.soc)
            outcome.comparisons.append(comparison := self.compare(port, out[port], right[port], distances=distances))
            if accepted:
                comparison.same_bits = not compare(port, self.dtype(port), out[port], self.expected[port]).mismatches
        faults = [str(each) for each in outcome.comparisons if each.mismatches]
        for port in self.ports:
            if strays := np.count_nonzero(np.asarray(out[port].base)[-GUARD_BYTES:] != GUARD):
                faults.append(f"{port}: {strays} bytes past its end were changed")
        return faults + [f"{port}: this input was changed" for port in changed]

    def against_built_in(self, device: Npu, outcome: Outcome) -> list[str]:
        call = self.cases.built_in(self.arguments, device.soc)
        if isinstance(call, str):
            outcome.built_in = f"not compared: {call}"
            return []
        try:
            results = device.run_built_in(call)
        except RuntimeError as error:  # an older CANN lacks the operator
            outcome.built_in = f"not compared: {str(error).strip().partition(chr(10))[0]}"
            return []
        faults, notes = [], []
        for (port, right), result in zip(self.expected.items(), results, strict=True):
            theirs = result.view(right.dtype).reshape(right.shape)
            excused, why = call.deliberate.get(port, (None, ""))
            if (difference := self.compare(port, theirs, right, excused)).mismatches:
                faults.append(f"CANN's {call.function} differs from the oracle, and not on purpose. {difference}")
            elif why and self.compare(port, theirs, right).mismatches:
                notes.append(why)
        outcome.built_in = "differs" if faults else f"differs on purpose: {', '.join(notes)}" if notes else "same bits"
        return faults

    def against_earlier(self, earlier: Earlier) -> str:
        def same(ours: dict[str, Host], theirs: dict[str, Host]) -> bool:
            return all(
                port in theirs
                and (ours[port].shape, ours[port].dtype) == (theirs[port].shape, theirs[port].dtype)
                and not compare(port, self.dtype(port), ours[port], theirs[port]).mismatches
                for port in self.ports
            )

        note = f"saved from a failure on {earlier.where}"
        if earlier.actual and self.actual:
            note += ", which gave the same bits" if same(self.actual, earlier.actual) else ", which gave other bits"
        return note + ("" if same(self.expected, earlier.expected) else "; the oracle expected other bits there")


def _judge(trial: _Trial, device: Device, outcome: Outcome) -> None:
    case = trial.case
    try:
        faults = trial.run(device, outcome)
    except UnsupportedError as error:
        outcome.verdict, outcome.reason = "error" if case.origin == "suite" else "skipped", str(error)
        return
    except CompileError:
        raise
    except SanitizerError as error:
        faults = [f"the sanitizer stopped it: {error}"]
    except Exception as error:  # torch_npu reports a fault on the device as a plain RuntimeError
        faults, outcome.verdict = [_describe(error)], "error"
    if faults and case.claim:
        # A launch that gives no result may have failed for any reason.
        faults.insert(0, f"{'wrong' if trial.actual else 'doubtful'} assumption: {case.claim}")
    if isinstance(device, Npu) and trial.actual and not case.claim:
        faults += trial.against_built_in(device, outcome)
    if faults and outcome.verdict == "passed":
        outcome.verdict = "mismatch"
    outcome.reason = "\n".join(faults + ([trial.against_earlier(case.earlier())] if case.earlier else []))
    if case.curve and trial.actual and (unrounded := trial.cases.unrounded(trial.arguments)) is not None:
        port = trial.ports[0]
        outcome.curve = Curve(trial.actual[port], trial.dtype(port), unrounded)


def _run(case: Case, device: Device, archive: Archive) -> Outcome:
    if isinstance(case.build, str):
        return Outcome(case, "skipped", case.build)
    try:
        arguments = case.build(case.generator())
        trial = _Trial(case, cases_for(case.op), arguments)
    except Unreadable as error:
        return Outcome(case, "error", f"cannot read {case.place}: {error}")
    except (Unusable, TypeError, ValueError, OverflowError, MemoryError) as error:
        if case.origin in ("list", "replay"):
            return Outcome(case, "skipped", str(error) or "there is not enough memory")
        advice = f"ascquant/cases/{case.op}.py must say how to call this operator"
        return Outcome(case, "error", f"the case could not be made ({_describe(error)}); {advice}")
    outcome = Outcome(case)
    _judge(trial, device, outcome)
    if outcome.status == "failed" and case.origin != "replay":
        try:
            outcome.saved = str(archive.save(case, trial.arguments, trial.expected, trial.actual, outcome.reason))
            outcome.replay = shlex.join(["ascquant", "check", *device.replay_flags(), "--cases", outcome.saved])
        except OSError as error:
            outcome.reason += f"\nnot saved: {error}"
    return outcome


def run_case(case: Case, device: Device, archive: Archive) -> Outcome:
    start = time.perf_counter()
    try:
        outcome = _run(case, device, archive)
    except CompileError:  # it would fail again for every case, and slowly
        raise
    except Exception as error:  # one case must not cost the report on the others
        outcome = Outcome(case, "error", _describe(error))
    outcome.seconds = time.perf_counter() - start
    return outcome
