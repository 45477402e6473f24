"""Builds the tests' own kernels for the checked emulator."""

import hashlib

import pytest

import ascquant as aq
from ascquant.emulator.compiler import cache_folder

PRELUDE = '#include "kernel_operator.h"\nusing namespace AscendC;\n'


def source_file(text):
    """The same text always gets the same path, so the cache finds it again."""
    path = cache_folder() / "tests" / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.cpp"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return path


def build(text, soc="ascend950", **options):
    """Compiles text whose entry is `run`. A compile takes seconds, so give one kernel many cases."""
    return aq.emulator.build(source_file(PRELUDE + text), entry="run", soc=soc, **options)


def not_refused(calls, soc):
    """Compiles statements together. Each maps to the text of a static_assert; lists those that did not fire."""
    with pytest.raises(aq.emulator.CompileError) as error:
        build(f"void run() {{ {'; '.join(calls)}; }}", soc)
    failures = "\n".join(line for line in str(error.value).splitlines() if "static assertion failed" in line)
    return [call for call, text in calls.items() if text not in failures]
