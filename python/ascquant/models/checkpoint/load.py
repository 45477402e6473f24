"""Reads back what `ascquant quantize` wrote."""

from os import PathLike, fspath
from pathlib import Path
from typing import Any, cast

import torch
from torch import Tensor
from transformers import GenerationConfig, PreTrainedModel

from ...recipes.matmul import Operand
from ..experts import Experts
from ..quantized import forbid_saving, install
from ..schemes import SCHEMES, Scheme
from .export import UNQUANTIZED, VERSION
from .folder import MANIFEST, CheckpointError, Folder, locate, read_json
from .skeleton import Skeleton, build_model
from .weights import FLOATS, model_dtype, moved


def _read_scheme(path: Path) -> Scheme | None:
    if not (path / MANIFEST).exists():
        raise CheckpointError(f"{path} has no {MANIFEST}; models.load reads only what `ascquant quantize` wrote")
    manifest = read_json(path / MANIFEST)
    version, scheme = manifest.get("version"), manifest.get("scheme")
    if version != VERSION:
        raise CheckpointError(f"{path / MANIFEST} has version {version!r}, and this ascquant reads version {VERSION}")
    if scheme not in (*SCHEMES, UNQUANTIZED):
        raise CheckpointError(f"{path / MANIFEST} has the unknown scheme {scheme}")
    return SCHEMES.get(scheme)


def _join(folder: Folder, names: list[str], dtype: str, device: torch.device) -> Tensor:
    """The tensors' rows, one after another."""
    for name in names:
        if name not in folder.specs:
            raise CheckpointError(f"{folder.path} lacks {name}")
        if (spec := folder.specs[name]) != (wanted := folder.specs[names[0]]._replace(dtype=getattr(torch, dtype))):
            raise CheckpointError(f"{name} is {spec}; it must be {wanted}")
    rows = torch.cat([folder.tensor(name).reshape(-1).view(torch.uint8) for name in names])
    return moved(rows.view(wanted.dtype), device)


def _operand(folder: Folder, names: list[str], scheme: Scheme, like: Tensor, device: torch.device) -> Operand:
    codes = _join(folder, names, scheme.dst_type, device)
    descale = _join(folder, [f"{name}_scale" for name in names], scheme.descale_dtype, device)
    if descale.numel() != (wanted := scheme.quantize_weight(like)[1]).numel():
        raise CheckpointError(f"{names[0]}_scale is {folder.specs[f'{names[0]}_scale']}, which does not fit its weight")
    return codes.view(like.shape), descale.view(wanted.shape)


def _from_tensors(folder: Folder, model: Any, tensors: dict[str, Tensor], dtype: torch.dtype) -> Any:
    loaded, found = type(model).from_pretrained(
        None,
        config=model.config,
        state_dict=tensors,
        dtype=dtype,
        use_kernels=False,
        ignore_mismatched_sizes=True,
        output_loading_info=True,
    )
    # transformers has filled these with random numbers.
    if missing := sorted(found["missing_keys"]) + sorted(name for name, *_ in found["mismatched_keys"]):
        raise CheckpointError(f"{folder.path} lacks {missing[0]}, or has it in another shape than its config gives")
    loaded.name_or_path = loaded.config.name_or_path = str(folder.path)
    if loaded.can_generate() and (folder.path / "generation_config.json").exists():
        loaded.generation_config = GenerationConfig.from_pretrained(folder.path)
    return loaded


def _quantized(folder: Folder, scheme: Scheme, dtype: torch.dtype | None, device: torch.device) -> Any:
    skeleton, shapes = Skeleton(folder), {name: spec.shape for name, spec in folder.specs.items()}
    dtype = dtype or cast(torch.dtype, skeleton.model.config.dtype) or model_dtype(folder)
    places = {name: place for name, shape in shapes.items() if (place := skeleton.place(name, shape))}
    descales = {f"{name}_scale" for name in places}
    parts = skeleton.collect({name: place for name, place in places.items() if name not in descales}, shapes)
    tensors = {name: folder.tensor(name) for name in shapes if name not in places and name not in descales}
    # One zero stands for all of a weight, until the codes take its place.
    tensors |= {name: torch.zeros((), dtype=dtype).expand(skeleton.state[name].shape) for name in parts}
    model = _from_tensors(folder, skeleton.model, tensors, dtype)
    for blank in skeleton.layers:
        gate_up, down = (
            _operand(folder, parts[f"{blank.name}.{name}"], scheme, blank.weight(name), device)
            for name in blank.projections
        )
        install(Experts(blank.name, model.get_submodule(blank.name)), scheme, gate_up, down)
    forbid_saving(model)
    return model


@torch.inference_mode(False)  # so that the model can be used outside it
def load(
    folder: str | PathLike[str], *, dtype: torch.dtype | None = None, device: torch.device | str = "cpu"
) -> PreTrainedModel:
    """Reads a checkpoint that `ascquant quantize` wrote. The model is the one that `quantize` makes of its source.

    Args:
        folder: the checkpoint's folder, or its name on the hub. None of its code is run.
        dtype: of all but the quantized experts, which are only ever held as codes. The default is the checkpoint's.
        device: where the model goes.
    """
    if dtype is not None and dtype not in FLOATS:
        raise TypeError(f"dtype is {dtype!r}; it must be torch.float32, torch.float16 or torch.bfloat16")
    path, device = locate(fspath(folder)), torch.device(device)
    scheme, source = _read_scheme(path), Folder(path)
    if scheme is None:
        tensors = {name: source.tensor(name) for name in source.specs}
        model = _from_tensors(source, build_model(source), tensors, dtype or torch.bfloat16)
    else:
        scheme.require_on(device)
        model = _quantized(source, scheme, dtype, device)
    return cast(PreTrainedModel, model.to(device))
