"""CANN's other headers, and errors that name the parts of its API that the emulator lacks."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from .._core.registry import library_folder

# What a kernel may include, and the emulator's header that stands for it. The first that fits counts.
HEADERS = {
    r"(\w+/)*template_argument": "ascendc/host_api/tiling/template_argument.h",
    r"((lib|adv_api)/)?(matmul/matmul\w*|matmul_intf)": "lib/matmul_intf.h",
    r"(lib|adv_api)/((activation|conv\w*|cube_group|filter|hccl|hcomm|index|math|matmul|matrix|normalization|pad"
    r"|quantization|reduce|select|sort|transpose|utils)/.+|kernel_api)"
    r"|((impl/)?basic_api/)?(reg_compute/|micro_api/)?kernel_(operator_\w+_(intf|impl)|struct_\w+|(micro|reg_compute)\w+"
    r"|(basic|vec|cube|operator|prof_trace)_intf|base_types|common|event|log|macros|reg|tensor|tpipe|type|utils)"
    r"|(impl/)?(basic_api/)?dav_\w+/kernel_operator_\w+_impl"
    r"|(simt_api|c_api|tensor_api|utils/(std|debug|base))/.+|toolchain/slog": "kernel_operator.h",
}

NAME = r"[\u2018'](?:[\w:]*::)?(\w+)(?:<.*>)?[\u2019']"
UNKNOWN = re.compile(
    rf"{NAME} (?:was not declared|has not been declared|is not a|(?:in .* )?does not name a)"
    rf"|.* has no member named {NAME}|there are no arguments to {NAME}"
)
# Its place, its text and the excerpt of source. Its notes follow.
ERROR = re.compile(r"^(.*?: error: )(.*)\n((?: .*\n)*)(?:.*: note: .*\n(?: .*\n)*)*", re.MULTILINE)
IN_CANN = re.compile(r"[\u2018'](?:const )?(?:class |struct |enum )?(?:AscendC|aqemu)\b")
REASONS = {
    "cube": "needs the cube unit, which is not emulated",
    "simt": "belongs to SIMT, which is not emulated",
    "communication": "belongs to communication between devices, which is not emulated",
    "other": "is part of CANN's API, but the emulator does not have it",
    "950": "is part of CANN's API, but the emulator has it only for the ascend950",
}


def forward_headers(wanted: Iterable[str], folder: Path) -> None:
    """Makes those of these headers that are CANN's. Each gives the whole API, as most do there."""
    for name in wanted:
        ours = next((ours for pattern, ours in HEADERS.items() if re.fullmatch(rf"(?:{pattern})\.h", name)), None)
        if ours and ".." not in name:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(f'#include "{library_folder() / "emulator/include" / ours}"\n', encoding="utf-8")


@cache
def _missing_names() -> dict[str, list[str]]:
    text = re.sub(r"#.*", "", Path(__file__).with_name("missing_names.txt").read_text(encoding="utf-8"))
    parts = re.split(r"^\[(\w+)\]$", text, flags=re.MULTILINE)[1:]
    return {kind: names.split() for kind, names in zip(parts[::2], parts[1::2], strict=True)}


def _unknown_name(error: str) -> str | None:
    found = UNKNOWN.match(error)
    return next(filter(None, found.groups())) if found else None


def _reason(error: str, architecture: int) -> str | None:
    if not (name := _unknown_name(error)):
        return None
    spellings = [name, f".{name}"] if IN_CANN.search(error.split("; did you mean")[0]) else [name]
    for kind, patterns in _missing_names().items():
        applies = kind != "950" or architecture != 3510
        if applies and any(fnmatchcase(spelling, pattern) for pattern in patterns for spelling in spellings):
            return f"{name} {REASONS[kind]}"
    return None


def explained(errors: str, architecture: int) -> str | None:
    """The compiler's text with the reason for each name of CANN's that it missed, or None if there is no such name."""
    failed = "".join(excerpt for _, error, excerpt in ERROR.findall(errors + "\n") if _reason(error, architecture))

    def rewritten(found: re.Match[str]) -> str:
        place, error, excerpt = found.groups()
        if reason := _reason(error, architecture):
            return f"{place}{reason}\n{excerpt}"
        # A name that such a line declares is then unknown too.
        follows = _unknown_name(error) in re.findall(r"\w+", failed) or error.startswith(("expected ", "parse error"))
        return "" if follows else found[0]

    return ERROR.sub(rewritten, errors + "\n").strip() if failed else None
