import sys
from collections.abc import Sequence
from pathlib import Path

import click

from .._core.atomic import replacing
from .._core.registry import operators
from ..cases.common.call import Unusable
from ..check.case import Case
from ..check.devices import DEVICES, Device, open_device
from ..check.files import file_cases
from ..check.page import as_html
from ..check.report import Report, as_json, as_junit, as_text, printable
from ..check.runner import Outcome, run_case
from ..check.saved import Archive
from ..check.suite import built_in_cases
from ..check.sweep import Sweep, sweeps_of
from ..emulator.socs import MAX_CORES, SOCS
from .common import AUTO, REPORT_PATH, CannotRun, op_option, prepare_outputs, reporting_failures, with_progress

CASE_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def run_cases(cases: Sequence[Case], device: Device, archive: Archive) -> Report:
    report = Report(device, [])
    try:
        for case in with_progress(cases, f"checking on {device}"):
            report.outcomes.append(run_case(case, device, archive))
    except KeyboardInterrupt:
        report.interrupted = True
        report.outcomes += [Outcome(case, "skipped", "interrupted") for case in cases[len(report.outcomes) :]]
    return report


def run_sweeps(sweeps: Sequence[Sweep], report: Report, archive: Archive) -> Report:
    try:
        for sweep in sweeps:
            if not sys.stderr.isatty():  # a log gets a line in place of the bar
                click.echo(f"sweeping {sweep}", err=True)
            for chunk in with_progress(sweep.chunks, f"sweeping {sweep}"):
                sweep.check(chunk)
    except KeyboardInterrupt:
        report.interrupted = True
    report.outcomes += [outcome for sweep in sweeps for outcome in sweep.outcomes(archive)]
    return report


def read_perturbations(_context: object, _option: object, given: Sequence[str]) -> list[str | int | None]:
    named: dict[str, str | int | None] = {"none": None, "up": "up", "down": "down"}
    for text in given:
        if text not in named and not (text.isdecimal() and len(text) <= 10 and int(text) < 2**32):
            raise click.BadParameter(f"{text!r} is not none, up, down or a seed from 0 to {2**32 - 1}")
    return list(dict.fromkeys(named[text] if text in named else int(text) for text in given)) or [None]


@click.command()
@click.option("--device", type=click.Choice(DEVICES), default="auto", help=AUTO)
@click.option(
    "--soc", type=click.Choice(list(SOCS), case_sensitive=False), help="The NPU's SoC, or the one to emulate."
)
@click.option("--cores", type=click.IntRange(1, MAX_CORES), help="The emulator's core count, if not the SoC's.")
@op_option(operators())
@click.option(
    "--match", "words", multiple=True, metavar="TEXT", help="Only the cases whose names hold this, or any of these."
)
@click.option(
    "--cases",
    "files",
    type=CASE_FILE,
    multiple=True,
    metavar="FILE...",
    help="Run these ttk CSV lists, ATK JSON lists or saved failures, in place of the built-in suite.",
)
@click.argument("more_files", type=CASE_FILE, nargs=-1, metavar="")  # click has no option of any length
@click.option(
    "--exhaustive",
    is_flag=True,
    help="Sweep every input of the unary math functions, and a sample of div's, in place of the built-in suite.",
)
@click.option(
    "--perturb",
    multiple=True,
    callback=read_perturbations,
    metavar="none|up|down|SEED",
    help="Make the emulator's approximate instructions miss by 1 ULP. With --exhaustive, repeat it for several.",
)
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
    words: tuple[str, ...],
    files: tuple[Path, ...],
    more_files: tuple[Path, ...],
    exhaustive: bool,
    perturb: list[str | int | None],
    json_path: Path | None,
    junit_path: Path | None,
    html_path: Path | None,
    failures: Path,
) -> None:
    """Compare the operators with the NumPy oracle.

    Results must match bit for bit, or for the math functions and swiglu_quant, within their bounds.

    Exits with 0 if all cases pass, 1 on a mismatch, and 2 if it could not run.
    """
    if more_files and not files:
        raise click.UsageError(f"put --cases before {printable(more_files[0])}")
    if exhaustive and (files or words):
        raise click.UsageError(f"--exhaustive and {'--cases' if files else '--match'} cannot go together")
    if len(perturb) > 1 and not exhaustive:
        raise click.UsageError("only --exhaustive takes several --perturb")
    files += more_files
    names = list(dict.fromkeys(ops))
    writers = [(json_path, as_json), (junit_path, as_junit), (html_path, as_html)]
    try:
        opened = open_device(device, soc, cores)
        devices = [opened.perturbed(how) for how in perturb]
        opened = devices[0] if len(devices) == 1 else opened
        if exhaustive:
            sweeps, skipped = sweeps_of(names, devices)
        else:
            cases = file_cases(files, names, opened.soc) if files else built_in_cases(names, opened.name, opened.soc)
            cases = [case for case in cases if not words or any(word in case.name for word in words)]
    except Unusable as error:
        raise CannotRun(printable(error)) from error
    # A passing run writes no failure, so the default folder need not be writable.
    chosen = click.get_current_context().get_parameter_source("failures") is not click.core.ParameterSource.DEFAULT
    prepare_outputs([path for path, _ in writers], files, failures if chosen else None)
    archive = Archive(failures, str(opened))
    if exhaustive:
        report = run_sweeps(sweeps, Report(opened, skipped), archive)
    else:
        report = run_cases(opened.runnable(cases), opened, archive)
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
