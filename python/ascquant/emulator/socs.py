from dataclasses import dataclass, replace

from ..call import choose, whole_number


@dataclass(frozen=True)
class Soc:
    name: str
    architecture: int  # __NPU_ARCH__
    cores: int  # vector cores
    ub_bytes: int
    calibrated: bool = True  # its timing model, against published measurements


# From CANN's platform files for the 950PR 9589, 910B1, 910_9391 and 310P3.
SOCS = {
    soc.name: soc
    for soc in (
        Soc("ascend950", 3510, 64, 248 << 10),
        Soc("ascend910b", 2201, 48, 192 << 10),
        Soc("ascend910_93", 2201, 48, 192 << 10),
        Soc("ascend310p", 2002, 8, 256 << 10, calibrated=False),
    )
}
MAX_CORES = 1024


def find_soc(name: object, cores: object = None) -> Soc:
    soc = SOCS[choose("soc", name, list(SOCS))]
    return soc if cores is None else replace(soc, cores=whole_number("cores", cores, MAX_CORES))
