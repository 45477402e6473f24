"""Draws the chart of docs/internals/performance.md from `ascquant bench --json`. It needs matplotlib."""

import argparse
import json
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ascquant._core.algorithms import ALGORITHMS
from ascquant.bench.timing import OURS
from ascquant.cases.common.benchmark import WITH_OUT

SOC_COLORS = {"ascend950": "#c2571a", "ascend910b": "#f0b27a"}


def lead(seconds: dict[str, float]) -> float:
    return min(time for name, time in seconds.items() if not name.startswith(OURS)) / seconds[OURS]


def draw_measured(axes: Any, results: list[dict[str, Any]]) -> None:
    """Against the fastest peer. Of the math functions, only one row each."""
    ratios = {
        f"{each['op']}: {each['name']}": lead(each["seconds"])
        for each in results
        if each["targets"] and not each["name"].endswith(WITH_OUT)
        if each["op"] not in ALGORITHMS or each["name"] == "float32, intrinsic"
    }
    axes.bar_label(axes.barh(list(ratios), list(ratios.values()), color="#2b6ca3"), fmt="%.1f", padding=2, fontsize=7)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(title="MEASURED on a CPU", xlabel="times as fast as the fastest peer", xscale="log", xlim=(0.5, 400))


def draw_modelled(axes: Any, rows: list[dict[str, Any]]) -> None:
    shown = [row for row in rows if row["section"] == "large shapes" and "8192 x" in row["workload"]]
    for shift, (soc, color) in zip((-0.2, 0.2), SOC_COLORS.items(), strict=True):
        shares: dict[str, float] = {}
        for row in (row for row in shown if row["soc"] == soc):
            shares.setdefault(row["workload"].partition(",")[0], 100 * row["roof_us"] / row["modelled_us"])
        bars = axes.barh([at + shift for at in range(len(shares))], shares.values(), 0.4, color=color, label=soc)
        axes.bar_label(bars, fmt="%.0f", padding=2, fontsize=7)
        axes.set_yticks(range(len(shares)), shares)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.06), ncols=2, frameon=False)
    axes.set(title="MODELLED, never run on a device", xlabel="% of a plain copy's speed", xlim=(0, 112))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("picture", type=Path)
    arguments = parser.parse_args()
    report = json.loads(arguments.report.read_bytes())
    figure = Figure((13, 9), layout="constrained")
    left, right = figure.subplots(1, 2)
    draw_measured(left, report["results"])
    draw_modelled(right, report["modelled"])
    for axes in (left, right):
        axes.invert_yaxis()
        axes.margins(y=0.01)
        axes.tick_params(axis="y", labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(arguments.picture, dpi=80)


if __name__ == "__main__":
    main()
