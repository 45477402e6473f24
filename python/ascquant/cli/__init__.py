"""The `ascquant` command. Each subcommand has a file."""

import click

from .. import __version__
from .bench import bench
from .check import check
from .doctor import doctor
from .profile import profile
from .quantize import quantize


@click.group(commands=[quantize, check, bench, profile, doctor])
@click.version_option(__version__)
def main() -> None:
    """Quantization operators for Ascend NPUs: quantize a checkpoint with them, check them and time them."""
