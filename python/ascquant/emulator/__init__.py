"""The emulator's checked mode: as strict as the device, for our operators and for any AscendC kernel."""

from .binary import CompileError
from .kernel import Kernel, Workspace, build
from .run import Launch, Run
from .sanitizer import SanitizerError
from .socs import SOCS

__all__ = ["SOCS", "CompileError", "Kernel", "Launch", "Run", "SanitizerError", "Workspace", "build"]
