"""A run's outcomes as terminal text, JSON and JUnit."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from datetime import datetime, timezone
from typing import Any
from xml.etree import ElementTree

from .. import __version__
from .._core.registry import library_folder
from ..npu import versions
from .compare import MARE_FACTOR, THRESHOLDS, Comparison
from .devices import Device
from .runner import Outcome

JSON_VERSION = 1
# A terminal shows no more than these. The reports have them all.
_FAILURES, _SKIPS, _NOTES = 20, 6, 3


def printable(text: object, keep: str = "") -> str:
    """Names come from users' files. Control characters would steer a terminal, and XML cannot hold them."""
    return "".join(each if each.isprintable() or each in keep else ascii(each)[1:-1] for each in str(text))


def _provenance() -> dict[str, str | None]:
    recorded = library_folder() / "commit.txt"
    return {
        "time": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        "ascquant": __version__,
        "commit": (recorded.exists() and recorded.read_text().strip()) or "unknown",
        "cann": versions.cann(),
        "driver": versions.driver(),
        **{name: versions.distribution(name) for name in ("torch", "torch_npu")},
    }


@dataclass
class Worst:
    """The largest errors of one output and dtype, over all cases."""

    op: str
    port: str
    dtype: str
    threshold: float | None
    mere: float
    mare: float
    within: bool
    failed: bool


@dataclass
class Report:
    device: Device
    outcomes: list[Outcome]
    interrupted: bool = False
    provenance: dict[str, str | None] = field(default_factory=_provenance)

    def having(self, status: str) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.status == status]

    @property
    def exit_code(self) -> int:
        verdicts = {outcome.verdict for outcome in self.outcomes}
        if "mismatch" in verdicts:
            return 1
        return 2 if self.interrupted or "error" in verdicts or "passed" not in verdicts else 0

    @property
    def summary(self) -> str:
        counts = ", ".join(f"{len(self.having(status))} {status}" for status in ("passed", "failed", "skipped"))
        return f"{self.device}: {counts}"

    @property
    def origin(self) -> list[str]:
        found = {key: value or "absent" for key, value in self.provenance.items()}
        software = "CANN {cann}, driver {driver}, torch {torch}, torch_npu {torch_npu}"
        return [line.format_map(found) for line in ("ascquant {ascquant}, commit {commit}, {time}", software)]

    @property
    def exactness(self) -> str:
        """A sweep keeps no comparisons, and shows only that its bound holds."""
        passed = self.having("passed")
        exact = sum(bool(each.comparisons) and all(it.same_bits for it in each.comparisons) for each in passed)
        counts = {"bit for bit (all NaNs alike)": exact, "within a bound": len(passed) - exact}
        return ", ".join(f"{count} passed {how}" for how, count in counts.items() if count)

    def worst(self) -> list[Worst]:
        groups: dict[tuple[str, str, str], list[Comparison]] = defaultdict(list)
        for outcome in self.outcomes:
            for each in outcome.comparisons:
                groups[outcome.case.op, each.port, each.dtype].append(each)
        return [
            Worst(
                *key,
                threshold=found[0].threshold,
                mere=max(each.mere for each in found),
                mare=max(each.mare for each in found),
                within=all(each.within_threshold for each in found),
                failed=any(each.mismatches for each in found),
            )
            for key, found in sorted(groups.items())
        ]

    def skips(self) -> Counter[str]:
        return Counter(outcome.reason for outcome in self.having("skipped"))

    def built_in(self) -> Counter[str]:
        return Counter(outcome.built_in for outcome in self.outcomes if outcome.built_in)


def _first(lines: list[str], most: int, what: str) -> list[str]:
    rest = f"... and {len(lines) - most} more {what}, which --json and --html list"
    return lines if len(lines) <= most + 1 else [*lines[:most], rest]


def _error_table(report: Report) -> Iterator[str]:
    """The page has a row for each output. A screen has room for one for each dtype."""
    worst = report.worst()
    groups = {dtype: rows for dtype in THRESHOLDS if (rows := [row for row in worst if row.dtype == dtype])}
    if groups:
        yield f"{'worst error':<14}{'MERE':>9}{'MARE':>10}  Huawei's thresholds"
    for dtype, rows in groups.items():
        mere, mare, limit = max(row.mere for row in rows), max(row.mare for row in rows), THRESHOLDS[dtype]
        over = ", ".join(dict.fromkeys(row.op for row in rows if not row.within))
        judgement = f"{limit:.3g} and {MARE_FACTOR * limit:.3g}: {f'over in {over}' if over else 'within'}"
        yield f"{dtype:<14}{mere:>9.3g}{mare:>10.3g}  {judgement}"


def _terminal_lines(report: Report) -> Iterator[str]:
    failures = report.having("failed")
    for outcome in failures[:_FAILURES]:
        yield f"FAILED {outcome.case.op} {outcome.case.name}"
        yield from (f"    {line}" for line in outcome.reason.split("\n"))
        if outcome.replay:
            yield f"    replay: {outcome.replay}"
    if len(failures) > _FAILURES:
        yield f"... and {len(failures) - _FAILURES} more failures, which --json, --junit and --html list"
    yield from (f"PASSED {each.case.name}: {each.reason}" for each in report.having("passed") if each.reason)
    first_skipped = {each.reason: each.case.name for each in reversed(report.having("skipped"))}
    skips = [
        f"SKIPPED {first_skipped[reason]}{f' and {count - 1} more' if count > 1 else ''}: {reason}"
        for reason, count in report.skips().most_common()
    ]
    yield from _first(skips, _SKIPS, "reasons to skip")
    notes = sorted(report.built_in().most_common(), key=lambda item: item[0].startswith("not compared"))
    yield from _first([f"CANN's built-in, in {count} cases: {note}" for note, count in notes], _NOTES, "such notes")
    yield from _error_table(report)
    yield from filter(None, [*report.origin, report.exactness, report.summary])


def as_text(report: Report) -> str:
    return "\n".join(map(printable, _terminal_lines(report)))


def _output_json(each: Comparison) -> dict[str, Any]:
    first = {"index": each.first, "input": each.cause, "actual": each.actual, "expected": each.expected}
    keys = ["dtype", "elements", "mismatches", "not_finite", "mere", "mare", "threshold", "within_threshold"]
    keys += [] if each.bound is None else ["steps", "bound"]
    return {"name": each.port, **{key: getattr(each, key) for key in keys}, "first": first if each.mismatches else None}


def as_json(report: Report) -> bytes:
    cases = [
        {
            "name": outcome.case.name,
            "op": outcome.case.op,
            "status": outcome.status,
            "reason": outcome.reason,
            "outputs": [_output_json(each) for each in outcome.comparisons],
            "built_in": outcome.built_in or None,
            "saved": outcome.saved or None,
            **({"sweep": asdict(outcome.swept)} if outcome.swept else {}),
        }
        for outcome in report.outcomes
    ]
    device = report.device
    about = {"version": JSON_VERSION, **report.provenance, "device": device.name, "soc": device.soc}
    about |= {} if device.perturb is None else {"perturb": device.perturb}
    return json.dumps({**about, "cases": cases}, indent=2).encode() + b"\n"


def as_junit(report: Report) -> bytes:
    verdicts = Counter(outcome.verdict for outcome in report.outcomes)
    totals = {
        "tests": str(len(report.outcomes)),
        "failures": str(verdicts["mismatch"]),
        "errors": str(verdicts["error"]),
        "skipped": str(verdicts["skipped"]),
        "time": f"{sum(outcome.seconds for outcome in report.outcomes):.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, name=f"ascquant check on {report.device}")
    suite.set("timestamp", str(report.provenance["time"]).removesuffix("+00:00"))  # JUnit's schema has no zone
    properties = ElementTree.SubElement(suite, "properties")
    for name, value in report.provenance.items():
        ElementTree.SubElement(properties, "property", name=name, value=printable(value or "absent"))
    for outcome in report.outcomes:
        names = {"classname": printable(outcome.case.op), "name": printable(outcome.case.name)}
        element = ElementTree.SubElement(suite, "testcase", names, time=f"{outcome.seconds:.3f}")
        if outcome.verdict != "passed":
            tag = "failure" if outcome.verdict == "mismatch" else outcome.verdict
            detail = ElementTree.SubElement(element, tag, message=printable(outcome.reason.partition("\n")[0]))
            detail.text = printable(outcome.reason + (outcome.replay and f"\nreplay: {outcome.replay}"), keep="\n")
        if outcome.comparisons:
            lines = [f"{each.port}: MERE {each.mere:.3g}, MARE {each.mare:.3g}" for each in outcome.comparisons]
            ElementTree.SubElement(element, "system-out").text = "\n".join(lines)
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return document + b"\n"
