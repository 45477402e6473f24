"""Writes the table in docs/internals/assumptions.md, from the operators' files in ascquant/cases."""

import re
from pathlib import Path

from ascquant.cases import Assumption, assumptions

PAGE = Path(__file__).parents[1] / "docs/internals/assumptions.md"
HEADER = "| name | assumption | only on |\n|---|---|---|\n"


def _line(assumption: Assumption) -> str:
    places = ["NPU"] * assumption.needs_npu + [soc.removeprefix("ascend") for soc in assumption.socs]
    return f"| `{assumption.name}` | {assumption.claim} | {', '.join(places)} |\n"


def page() -> str:
    before, header, rest = PAGE.read_text().partition(HEADER)
    if not header:
        raise SystemExit(f"{PAGE} needs a table with this header:\n{HEADER}")
    return before + header + "".join(map(_line, assumptions())) + re.sub(r"\A(\|.*\n)*", "", rest)


if __name__ == "__main__":
    PAGE.write_text(page())
