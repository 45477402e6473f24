from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import click
from rich import progress
from rich.console import Console
from rich.filesize import decimal

from .. import npu
from .._core.errors import LaunchError, UnsupportedError
from ..check.report import printable
from .common import CannotRun

if TYPE_CHECKING:
    import torch

    from ..models.checkpoint.export import Export, Report

WORST = 5


def _open_device(name: str, local_rank: int) -> "torch.device":
    import torch

    if name == "cpu" or (name == "auto" and not npu.is_present()):
        return torch.device("cpu")
    npu.soc()  # it says why there is none
    return torch.device("npu", local_rank % import_module("torch_npu").npu.device_count())


@contextmanager
def _explaining_device(device: "torch.device") -> Iterator[None]:
    try:
        yield
    except (LaunchError, UnsupportedError) as error:
        if device.type == "cpu":
            raise
        raise LaunchError(f"{error}\nWith --device cpu, the CPU writes the same checkpoint.") from error


def _run(job: "Export", device: "torch.device") -> "Report | None":
    console, ranks = Console(stderr=True), job.ranks
    prefix = f"rank {ranks.own}: " if ranks.total > 1 else ""

    def say(text: str) -> None:
        console.out(printable(prefix + text), highlight=False)

    say(f"Converting {len(job.share)} of {len(job.shards)} shards to {job.scheme}, on {device}.")
    if job.caveat and ranks.own == 0:
        say(job.caveat)
    columns = progress.BarColumn(), progress.DownloadColumn(), progress.TimeRemainingColumn()
    is_shown = console.is_terminal and ranks.own == 0
    with progress.Progress(*columns, console=console, transient=True, disable=not is_shown) as bar:
        task = bar.add_task("", total=sum(shard.nbytes for shard in job.share))
        with _explaining_device(device):
            return job.run(device, say, lambda size: bar.advance(task, size))


def _summary(report: "Report", destination: Path) -> Iterator[str]:
    sizes = f"{decimal(report.source_bytes)} of weights became {decimal(report.result_bytes)}"
    yield f"Wrote {destination}: {sizes} ({report.result_bytes / report.source_bytes:.0%})."
    if report.left_out:
        yield f"Left out: {', '.join(map(str, report.left_out))}."
    if not report.errors:
        yield "No layer is quantized. The only error is the rounding to bfloat16, at most 0.4% of a weight."
        return
    yield f"Quantized the routed experts of {len(report.errors)} layers."
    yield "Attention, routers, shared experts, dense layers, embeddings and the head are not quantized."
    yield "The largest errors, in a sample of each layer's rows and relative to the norm of their weights:"
    for layer in sorted(report.errors, key=lambda layer: -report.errors[layer])[:WORST]:
        yield f"  {report.errors[layer]:6.2%}  {layer}"


@click.command()
@click.argument("source")
@click.argument("destination", type=click.Path(path_type=Path))
@click.option(
    "--scheme",
    required=True,
    type=click.Choice(["w8a8", "fp8", "mxfp8", "bfloat16"]),
    help="w8a8 is int8. fp8 and mxfp8 are served only by the ascend950. bfloat16 undoes a source's quantization.",
)
@click.option("--device", default="auto", type=click.Choice(["auto", "npu", "cpu"]), help="auto prefers an NPU.")
@click.option("--no-vllm", is_flag=True, help="Write a checkpoint that models.load reads, even if vllm-ascend cannot.")
def quantize(source: str, destination: Path, scheme: str, device: str, no_vllm: bool) -> None:
    """Quantize the experts of a Hugging Face checkpoint, for vllm-ascend.

    SOURCE is a folder or a name on the hub, with weights in floats, block FP8 or MXFP4. DESTINATION is a new folder.
    If the command is interrupted, run it again to resume. Under torchrun, the ranks share the shards.
    """
    try:
        from ..models.checkpoint.export import Export
        from ..models.checkpoint.folder import CheckpointError
        from ..models.checkpoint.ranks import joined
    except ImportError as error:
        raise CannotRun(f"{error}. This command needs: pip install 'ascquant[models]'") from error
    try:
        with joined() as ranks:
            chosen = _open_device(device, ranks.local)
            report = _run(Export(source, destination, scheme, ranks, for_vllm=not no_vllm), chosen)
    except (CheckpointError, LaunchError, OSError, UnsupportedError) as error:
        raise CannotRun(printable(error, keep="\n")) from error
    for line in _summary(report, destination) if report else ():
        click.echo(printable(line))
