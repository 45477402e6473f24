"""Compares the operators with the oracle."""

from .cases import Case, built_in_cases
from .runner import Outcome, run_case

__all__ = ["Case", "Outcome", "built_in_cases", "run_case"]
