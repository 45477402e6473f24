"""Scaling and calibration for PyTorch models, built on the operators."""

from .. import torch as _operators  # noqa: F401  (torch.compile cannot trace their registration)
from .calibration import Calibrator
from .delayed import DelayedScaling, update_scales
from .quantize import fake_quantize
from .scaling import CurrentScaling, StaticScaling

__all__ = ["Calibrator", "CurrentScaling", "DelayedScaling", "StaticScaling", "fake_quantize", "update_scales"]
