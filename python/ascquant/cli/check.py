import sys
from collections.abc import Sequence
from pathlib import Path

import click

from ..atomic import replacing
from ..check.case import Case, Unusable
from ..check.devices import DEVICES, Device, open_device
from ..check.files import file_cases
from ..check.page import as_html
from ..check.report import Report, as_json, as_junit, as_text, printable
from ..check.runner import Outcome, run_case
from ..check.saved import Archive
from ..check.suite import built_in_cases
from ..emulator.socs import MAX_CORES, SOCS
from ..registry import operators
from .common import REPORT_PATH, CannotRun, op_option, reporting_failures, with_progress

CASE_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def prepare_reports(reports: Sequence[Path], files: Sequence[Path]) -> None:
    """A long run must not end by finding that it has nowhere to write."""
    taken = {path.resolve(): "a case file" for path in files}
    for path in reports:
        if path.resolve() in taken:
            raise Unusable(f"the report {path} would replace {taken[path.resolve()]}")
        taken[path.resolve()] = "another report"
    for path in reports:
        path.parent.mkdir(parents=True, exist_ok=True)


def run_cases(cases: Sequence[Case], device: Device, archive: Archive) -> Report:
    report = Report(device, [])
    try:
        for case in with_progress(cases, f"checking on {device}"):
            report.outcomes.append(run_case(case, device, archive))
    except KeyboardInterrupt:
        report.interrupted = True
        report.outcomes += [Outcome(case, "skipped", "interrupted") for case in cases[len(report.outcomes) :]]
    return report


@click.command()
@click.option("--device", type=click.Choice(DEVICES), default="auto", help="auto is npu if there is one, or else cpu.")
@click.option("--soc", type=click.Choice(list(SOCS), case_sensitive=False), help="The SoC to emulate, or to insist on.")
@click.option("--cores", type=click.IntRange(1, MAX_CORES), help="The emulator's core count, if not the SoC's.")
@op_option(operators())
@click.option(
    "--cases",
    "files",
    type=CASE_FILE,
    multiple=True,
    metavar="FILE...",
    help="Run these ttk CSV lists, ATK JSON lists or saved failures, in place of the built-in suite.",
)
@click.argument("more_files", type=CASE_FILE, nargs=-1, metavar="")  # click has no option of any length
@click.option("--json", "json_path", type=REPORT_PATH, help="Write a JSON report to this file.")
@click.option("--junit", "junit_path", type=REPORT_PATH, help="Write a JUnit report to this file.")
@click.option("--html", "html_path", type=REPORT_PATH, help="Write a self-contained page to this file.")
@click.option(
    "--failures",
    type=click.Path(file_okay=False, path_type=Path),
    default="ascquant-failures",
    show_default=True,
    help="The folder in which failing cases are saved.",
)
@reporting_failures()
def check(
    device: str,
    soc: str | None,
    cores: int | None,
    ops: tuple[str, ...],
    files: tuple[Path, ...],
    more_files: tuple[Path, ...],
    json_path: Path | None,
    junit_path: Path | None,
    html_path: Path | None,
    failures: Path,
) -> None:
    """Compare the operators with the NumPy oracle, bit for bit.

    Exits with 0 if all cases pass, 1 on a mismatch, and 2 if it could not run.
    """
    if more_files and not files:
        raise click.UsageError(f"put --cases before {printable(more_files[0])}")
    files += more_files
    names = list(dict.fromkeys(ops))
    writers = [(json_path, as_json), (junit_path, as_junit), (html_path, as_html)]
    try:
        opened = open_device(device, soc, cores)
        cases = file_cases(files, names, opened.soc) if files else built_in_cases(names, opened.name, opened.soc)
        prepare_reports([path for path, _ in writers if path], files)
    except Unusable as error:
        raise CannotRun(printable(error)) from error
    report = run_cases(opened.runnable(cases), opened, Archive(failures, str(opened)))
    try:
        for path, render in writers:
            if path:
                with replacing(path) as file:
                    file.write(render(report))
    finally:  # a closed pipe must not cost the reports, nor a full disk the summary
        click.echo(as_text(report).encode(sys.stdout.encoding, "backslashreplace"))
    if report.exit_code == 2:
        ran = report.having("passed") or report.having("failed")
        raise CannotRun("interrupted" if report.interrupted else "some cases could not run" if ran else "no case ran")
    raise SystemExit(report.exit_code)
