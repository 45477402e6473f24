"""A workload's modelled time."""

from dataclasses import dataclass, replace

from ..cases import Cases, every_operator
from ..cases.common.grouped import GroupedCases
from ..cases.common.workload import Workload
from ..emulator import Launch
from ..emulator.run import emulate
from .roof import roof_us


def profiled() -> dict[str, Cases]:
    """By each name that a workload may have."""
    return {name: cases for cases in every_operator() for name in (cases.op.name, *cases.profiled_as)}


def describe(workload: Workload) -> str:
    result = workload.dst_type and f"to {workload.dst_type}"
    types = filter(None, (workload.dtype, result, workload.round_mode, workload.mode))
    detail = GroupedCases.detail if workload.mode == "groups" else profiled()[workload.op].detail
    detail = detail.format_map(vars(workload) | {"algo": workload.algo or "the default algo"})
    return f"{workload.op} {' '.join(types)}, {workload.rows} x {workload.columns}{detail}"


@dataclass(frozen=True)
class Profile:
    launches: tuple[Launch, ...]
    roof_us: float

    @property
    def modelled_us(self) -> float:
        return sum(launch.modelled_us for launch in self.launches)

    @property
    def share_of_roof(self) -> float:
        return self.roof_us / self.modelled_us

    @property
    def bottleneck(self) -> str:
        """That of the longest launch. No kernel can avoid being launched, so then the next one is named too."""
        timing = max(self.launches, key=lambda launch: launch.modelled_us).timing
        if timing.bottleneck != "launch":
            return timing.bottleneck
        return f"launch, then {replace(timing, critical_path_us={**timing.critical_path_us, 'launch': 0}).bottleneck}"


def profile(workload: Workload, soc: str) -> Profile:
    with emulate(soc, hazards=False) as run:
        profiled()[workload.op].call(workload)()
    return Profile(tuple(run.launches), roof_us(run.launches, soc))
