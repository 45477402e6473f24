"""The emulator's checked mode: as strict as the device, for our operators and for any AscendC kernel."""

from .arguments import ABSENT, Output, Workspace
from .kernel import Kernel, build
from .layout import Tiling
from .programs import CompileError
from .run import Run
from .sanitizer import SanitizerError
from .socs import SOCS
from .timing import Launch

__all__ = [
    "ABSENT",
    "SOCS",
    "CompileError",
    "Kernel",
    "Launch",
    "Output",
    "Run",
    "SanitizerError",
    "Tiling",
    "Workspace",
    "build",
]
