"""The `ascquant` command. Each subcommand has a file."""

import click

from .. import __version__
from .bench import bench
from .check import check
from .doctor import doctor
from .profile import profile


@click.group(commands=[check, bench, profile, doctor])
@click.version_option(__version__)
def main() -> None:
    """Quantization operators for Ascend NPUs: check them and time them."""
