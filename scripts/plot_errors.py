"""Draws the plot in docs/reference/math.md, and prints the worst errors, from reports of `ascquant check --exhaustive`.

    python scripts/plot_errors.py REPORT.json...

It needs matplotlib.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import pyplot

from ascquant._core.algorithms import ALGORITHMS

PLOT = Path(__file__).parents[1] / "docs/reference/math_errors.svg"
# The last is drawn narrowly over the others, so that equal curves all show.
STYLES = {
    "hardware": ("intrinsic", "#e69f00", 2.2),
    "flushing": ("our own 1ulp_ftz_true", "#56b4e9", 3.2),
    "keeping": ("those that keep subnormals", "#003f6b", 0.9),
}
DRAWN = ("exp", "ln", "log2", "log10", "reciprocal", "sqrt", "rsqrt")

Sweep = dict[str, Any]
Sweeps = dict[tuple[str, str, str], dict[str, Sweep]]  # by function, dtype and sequence, then by perturbation


def read(paths: list[str]) -> Sweeps:
    sweeps: Sweeps = defaultdict(dict)
    for path in paths:
        for case in json.loads(Path(path).read_bytes())["cases"]:
            name, dtype, algo, _, *how = case["name"].split("/")
            sweeps[name, dtype, ALGORITHMS[name][algo].sequence]["".join(how)] = case["sweep"]
    return sweeps


def _worst(sweep: Sweep) -> str:
    return f"{sweep['steps']} | {sweep['ulp']:.3f} | `{' / '.join(code[2:] for code in sweep['worst_input'])}`"


def table(sweeps: Sweeps, dtype: str) -> Iterator[str]:
    yield "| function | `algo` | steps | ULP | input | perturbed: steps | ULP | input |"
    yield "|---" * 8 + "|"
    for name in (*DRAWN, "div"):
        for sequence in STYLES:
            if found := sweeps.get((name, dtype, sequence)):
                algos = [each.name for each in ALGORITHMS[name].values() if each.sequence == sequence]
                others = [sweep for how, sweep in found.items() if how]
                worst = _worst(max(others, key=lambda each: (each["steps"], each["ulp"]))) if others else "| |"
                sampled = dtype == "float32" and name != "div" and any(each["inputs"] < 2**32 for each in others)
                names = ", ".join(algo.removeprefix("precision_") for algo in algos)
                yield f"| {name} | {names} | {_worst(found[''])} | {worst}{' (sampled)' * sampled} |"


def draw(sweeps: Sweeps) -> None:
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
    figure, grid = pyplot.subplots(2, 4, figsize=(11, 5), sharey=True, layout="constrained")
    lines = {}
    for name, axes in zip(DRAWN, grid.flat, strict=False):
        for sequence, (label, colour, width) in STYLES.items():
            if found := sweeps.get((name, "float32", sequence)):
                by_binade = found[""]["ulp_by_binade"]
                errors = np.array([by_binade[str(at)] for at in range(512)]).reshape(2, 256).max(axis=0)
                errors[errors == 0] = np.nan  # flushed, or inf
                (lines[label],) = axes.step(np.arange(-127, 128), errors[:255], colour, linewidth=width, where="post")
        axes.set(title=name, xticks=[-126, -64, 0, 64, 128])
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="#e4e4e4")
    grid.flat[0].set_ylim(bottom=0)
    grid.flat[-1].axis("off")
    grid.flat[-1].legend(lines.values(), lines, loc="center", frameon=False).set_in_layout(False)
    figure.suptitle("The worst error in each binade, over all float32 inputs")
    figure.supxlabel("exponent of x, of either sign")
    figure.supylabel("ULP from the exact value")
    figure.savefig(PLOT, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    results = read(sys.argv[1:])
    for each in ("float32", "float16"):
        print(f"### {each}\n", *table(results, each), sep="\n", end="\n\n")
    draw(results)
