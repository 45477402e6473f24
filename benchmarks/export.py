"""`ascquant quantize` beside the same job done with compressed-tensors' own functions. A miss gives exit status 1.

Both sides read the same files from the page cache, quantize the same matrices on the CPU with the same threads, and
write them to the same disk. Each run is a new process, and ends when its files are on the disk.
"""

import contextlib
import io
import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

import click
import torch
from compressed_tensors.compressors import BaseCompressor
from compressed_tensors.entrypoints.convert import Converter, convert_checkpoint
from compressed_tensors.quantization import QuantizationConfig, preset_name_to_scheme
from compressed_tensors.quantization.utils import calculate_qparams
from loguru import logger

from ascquant.cli.quantize import quantize
from ascquant.models.checkpoint.folder import Folder, locate
from ascquant.models.checkpoint.serving import split_names
from ascquant.models.checkpoint.skeleton import ONE_EXPERT

TARGET = 3
PRESETS = {"w8a8": ("W8A8", "int"), "fp8": ("FP8_DYNAMIC", "float"), "mxfp8": ("MXFP8", "mxfp8")}


class RoundToNearest(Converter):  # type: ignore[misc]
    """For experts that are single, or fused as [experts, outputs, inputs]."""

    def __init__(self, scheme: str) -> None:
        preset, kind = PRESETS[scheme]
        self.group, self.format = preset_name_to_scheme(preset, [r"re:.*\.experts\.\d+\..*"]), f"{kind}-quantized"

    def compress(self, name: str, weight: torch.Tensor) -> dict[str, torch.Tensor]:
        blocks = weight.unflatten(1, (-1, self.group.weights.group_size or weight.shape[1]))
        scale, _ = calculate_qparams(blocks.amin(-1), blocks.amax(-1), self.group.weights)
        compressor = BaseCompressor.get_value_from_registry(self.format)
        parts = compressor.compress({"weight": weight, "weight_scale": scale}, self.group)
        return {name: parts["weight"], f"{name}_scale": parts["weight_scale"]}

    def process(self, tensors: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        result: dict[str, torch.Tensor] = {}
        for name, tensor in tensors.items():
            if split := split_names(name):
                layer, matrices = split
                for expert, fused in enumerate(tensor):
                    for matrix, weight in zip(matrices, fused.chunk(len(matrices)), strict=True):
                        result |= self.compress(f"{layer}.{expert}.{matrix}.weight", weight)
            else:
                result |= self.compress(name, tensor) if ONE_EXPERT.fullmatch(name) else {name: tensor}
        return result

    def validate(self, tensors: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        """The default is a dry run on the meta device, which would take longer than the job."""
        return tensors

    def update_config(self, config: Any) -> Any:
        return QuantizationConfig(config_groups={"group_0": self.group}, format=self.format)

    def get_dependencies(self, weight_name: str) -> set[str]:
        return set()


def ours(source: Path, destination: Path, scheme: str) -> None:
    quantize.main([str(source), str(destination), f"--scheme={scheme}", "--device=cpu"], standalone_mode=False)


def theirs(source: Path, destination: Path, scheme: str) -> None:
    logger.remove()
    convert_checkpoint(source, destination, RoundToNearest(scheme), device="cpu")
    for path in destination.iterdir():
        with path.open("rb") as file:
            os.fsync(file.fileno())


def measure(side: str, source: Path, destination: Path, scheme: str) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak gigabytes. The imports, which are the same for both sides, are not timed."""
    start, cpu_start = time.perf_counter(), time.process_time()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        {"ours": ours, "theirs": theirs}[side](source, destination, scheme)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return time.perf_counter() - start, time.process_time() - cpu_start, peak


@click.command(help=__doc__)
@click.option("--source", default="ibm-granite/granite-3.1-1b-a400m-instruct", show_default=True)
@click.option("--scheme", "schemes", multiple=True, default=list(PRESETS), type=click.Choice(list(PRESETS)))
@click.option("--repeats", default=3, type=click.IntRange(min=1), show_default=True)
def main(source: str, schemes: tuple[str, ...], repeats: int) -> None:
    folder, ratios = locate(source), []
    click.echo(f"{source}, {torch.get_num_threads()} threads, medians of {repeats}")
    for scheme in schemes:
        runs: dict[str, list[tuple[float, float, float]]] = {"ours": [], "theirs": []}
        shapes = {}
        for side in [*runs] * repeats:
            with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1, get_context("spawn")) as pool:
                runs[side].append(pool.submit(measure, side, folder, Path(scratch, "out"), scheme).result())
                shapes[side] = {name: spec.shape for name, spec in Folder(Path(scratch, "out")).specs.items()}
        if shapes["ours"] != shapes["theirs"]:
            raise click.ClickException("the two sides have not written the same tensors")
        figures = {side: [median(column) for column in zip(*found, strict=True)] for side, found in runs.items()}
        for side, (seconds, cpu, peak) in figures.items():
            click.echo(f"{scheme:<7}{side:<7}{seconds:7.2f} s{cpu:7.2f} CPU s{peak:6.2f} GB")
        ratios.append(figures["theirs"][0] / figures["ours"][0])
        cpu_ratio = figures["theirs"][1] / figures["ours"][1]
        click.echo(f"{scheme:<7}{ratios[-1]:.1f} times as fast (target: {TARGET}), {cpu_ratio:.1f} by CPU time")
    raise SystemExit(min(ratios) < TARGET)


if __name__ == "__main__":
    main()
