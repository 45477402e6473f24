"""The emulator's counterpart of CANN's op_build.

Runs dump_ops, checks each OpDef against its REG_OP, and writes:

    ops.json                 every operator's ports, attributes and dtype rows by SoC
    aclnn_exports.cpp        the two-phase C interface
    kernels/<soc>/*_rows.cpp one kernel instantiation for each dtype row
"""

import argparse
import json
import re
import subprocess
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# What CANN defines DTYPE_<PORT> as, by GE code.
C_TYPES = {
    0: "float",
    1: "half",
    2: "int8_t",
    3: "int32_t",
    4: "uint8_t",
    6: "int16_t",
    7: "uint16_t",
    8: "uint32_t",
    9: "int64_t",
    10: "uint64_t",
    11: "double",
    12: "bool",
    16: "complex64",
    27: "bfloat16_t",
    29: "int4b_t",
    30: "uint1b_t",
    33: "complex32",
    34: "hifloat8_t",
    35: "fp8_e5m2_t",
    36: "fp8_e4m3fn_t",
    37: "fp8_e8m0_t",
    40: "fp4x2_e2m1_t",
    41: "fp4x2_e1m2_t",
}
COMPLEX128 = 17  # it has no C type, and is the only such dtype that CANN's kernel build takes
ATTR_TYPES = {int: "int64_t", float: "double", bool: "bool", str: "char*"}
BANNER = "// Generated from the OpDefs by emulator/opbuild/generate.py.\n"


def names(items: list[Json]) -> list[str]:
    return [item["name"] for item in items]


def ports(declaration: Json) -> list[Json]:
    return [*declaration["inputs"], *declaration["outputs"]]


def dtype_rows(definition: Json, soc: Json) -> list[tuple[int, ...]]:
    """A SoC's own columns replace the operator's. Rows that differ only in their formats are one here."""
    columns = {port["name"]: port["types"] for port in ports(definition) + ports(soc)}
    return list(dict.fromkeys(zip(*columns.values(), strict=True)))


def describe(definition: Json, prototype: Json | None) -> Json:
    op_type = definition["name"]
    if prototype is None:
        raise SystemExit(f"{op_type} has an OpDef but no REG_OP")
    signature, registered = (
        {
            "inputs": names(op["inputs"]),
            "optional": [port["name"] for port in op["inputs"] if port.get("optional")],
            "attrs": op["attrs"],
            "outputs": names(op["outputs"]),
        }
        for op in (definition, prototype)
    )
    if signature != registered:
        raise SystemExit(f"{op_type}: the OpDef declares {signature}, but the REG_OP declares {registered}")
    socs = {soc["name"]: dtype_rows(definition, soc) for soc in definition["socs"]}
    required = [not port.get("optional") for port in ports(prototype)]
    for soc, rows in socs.items():
        if len({tuple(compress(row, required)) for row in rows}) < len(set(rows)):
            raise SystemExit(f"{op_type}: on {soc}, rows differ only in an optional input, and CANN makes them one")
        for port, column in zip(ports(prototype), zip(*rows, strict=True), strict=True):
            if extra := sorted(set(column) - set(port["types"])):
                raise SystemExit(f"{op_type}: on {soc}, {port['name']} has the types {extra}, which its REG_OP lacks")
            if refused := sorted(set(column) - {*C_TYPES, COMPLEX128}):
                raise SystemExit(f"{op_type}: CANN builds no kernel for the types {refused} of {port['name']}")
    name = re.sub(r"(?<!^)(?=[A-Z])", "_", op_type.removeprefix("Aq")).lower()
    value_depend = [port["name"] for port in definition["inputs"] if port.get("value_depend")]
    return {"name": name, "type": op_type, **signature, "value_depend": value_depend, "socs": socs}


def parameters(op: Json, arrays: Sequence[str] = ()) -> str:
    return ", ".join(
        [f"const {'aclIntArray' if name in arrays else 'aclTensor'}* {name}" for name in op["inputs"]]
        + [f"{ATTR_TYPES[type(attr['default'])]} {attr['name']}" for attr in op["attrs"]]
        + [f"const aclTensor* {name}" for name in op["outputs"]]
    )


def aclnn_exports(op: Json) -> str:
    """ValueDepend makes an integer input an aclIntArray, and adds a first phase in which it is a tensor after all."""
    groups = ", ".join(f"{{{', '.join(group)}}}" for group in (op["inputs"], names(op["attrs"]), op["outputs"]))
    arguments = f'{{"{op["type"]}", aqemu::FindOpDef("{op["type"]}"), {groups}}}'
    export = 'extern "C" AQ_EXPORT aclnnStatus'
    forms = {"": parameters(op, op["value_depend"])} | ({"Tensor": parameters(op)} if op["value_depend"] else {})
    first_phases = "".join(
        f"""
{export} aclnn{op["type"]}{form}GetWorkspaceSize({declared}, uint64_t* workspaceSize, aclOpExecutor** executor)
{{
    return aqemu::Prepare({arguments}, workspaceSize, executor);
}}
"""
        for form, declared in forms.items()
    )
    return f"""{first_phases}
{export} aclnn{op["type"]}(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, void* /* stream */)
{{
    return aqemu::Execute(workspace, workspaceSize, executor);
}}

{export} aqEmulatorInfer{op["type"]}({parameters(op)})
{{
    return aqemu::Infer({arguments});
}}
"""


def kernel_instantiations(op: Json, rows: list[tuple[int, ...]]) -> str:
    """Includes the kernel's .cpp once for each row. Its headers are guarded, so rows share what they can.

    A build that defines AQ_WANTS_ROW(index) gets only some of the rows.
    """
    entry = f"aq_{op['name']}"
    port_names = [name.upper() for name in op["inputs"] + op["outputs"]]
    arguments = ", ".join(f"arguments[{index}]" for index in range(len(port_names) + 2))
    lines = [BANNER, '#include "kernel_operator.h"', '#include "../kernel/library.h"']
    lines += ["#ifndef AQ_WANTS_ROW", "#define AQ_WANTS_ROW(index) 1", "#endif"]
    table = []
    for index, row in enumerate(rows):
        macros = {entry: f"{entry}_{index}"}
        for port, code in zip(port_names, row, strict=True):
            macros |= {f"DTYPE_{port}": C_TYPES.get(code, "unknown"), f"ORIG_DTYPE_{port}": str(code)}
        wanted = f"#if AQ_WANTS_ROW({index})"
        lines += [wanted, *(f"#define {name} {value}" for name, value in macros.items())]
        lines += [f'#include "{op["name"]}.cpp"', *(f"#undef {name}" for name in macros)]
        lines += [f"static const int DTYPES_{index}[] = {{{', '.join(map(str, row))}}};", "#endif", ""]
        call = f"[](uint8_t* const* arguments) {{ {entry}_{index}({arguments}); }}"
        table += [wanted, f'    {{"{op["type"]}", DTYPES_{index}, {call}}},', "#endif"]
    lines += ["static const aqemu::Kernel KERNELS[] = {", *table, "};"]
    return "\n".join([*lines, "static const aqemu::RegisteredKernels REGISTERED(KERNELS);", ""])


def write_if_changed(path: Path, text: str) -> None:
    """An edit to one operator's tiling should not recompile every kernel."""
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("dump_ops", nargs="+", help="the command that prints the declarations")
    arguments = parser.parse_args()
    dump = json.loads(subprocess.check_output(arguments.dump_ops))
    prototypes = {prototype["name"]: prototype for prototype in dump["prototypes"]}
    ops = [describe(definition, prototypes.get(definition["name"])) for definition in dump["definitions"]]
    exports = f'{BANNER}#include "runtime/aclnn.h"\n' + "".join(map(aclnn_exports, ops))
    write_if_changed(arguments.folder / "aclnn_exports.cpp", exports)
    for op in ops:
        for soc, rows in op["socs"].items():
            source = arguments.folder / "kernels" / soc / f"{op['name']}_rows.cpp"
            write_if_changed(source, kernel_instantiations(op, rows))
    (arguments.folder / "ops.json").write_text(json.dumps(ops))


if __name__ == "__main__":
    main()
