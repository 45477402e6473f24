"""Scaling and calibration for PyTorch models, built on the operators."""

from .. import torch as _operators  # noqa: F401  (torch.compile cannot trace their registration)
from .calibration import Calibrator
from .delayed import DelayedScaling, update_scales
from .linear import GroupedLinear
from .matmul import grouped_matmul
from .quantize import fake_quantize
from .scaling import CurrentScaling, StaticScaling
from .state import shard_by_expert

__all__ = [
    "Calibrator",
    "CurrentScaling",
    "DelayedScaling",
    "GroupedLinear",
    "StaticScaling",
    "fake_quantize",
    "grouped_matmul",
    "shard_by_expert",
    "update_scales",
]
