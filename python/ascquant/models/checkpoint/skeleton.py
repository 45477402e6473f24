"""The model that a checkpoint describes, without weights. It tells which tensors are which experts'."""

import re
from collections import defaultdict
from functools import cache, cached_property
from typing import Any, NamedTuple

import torch
import transformers
from transformers import PreTrainedModel
from transformers.conversion_mapping import get_model_conversion_mapping
from transformers.core_model_loading import PrefixChange, Transpose, WeightConverter, WeightRenaming, rename_source_key

from ..experts import Experts, find_experts
from .folder import CONFIG, CheckpointError, Folder
from .weights import QUANTIZATION_KEYS

STORAGE_KEYS = "|".join([*QUANTIZATION_KEYS, "transformers_weights"])  # of a config: about the files, not the model
GATE_UP, DOWN = "gate_up_proj", "down_proj"
# A matrix of one expert, by the names that vLLM knows: the weight that it is in, and its half of that.
ROLES = {"gate_proj": (GATE_UP, 0), "up_proj": (GATE_UP, 1), "down_proj": (DOWN, 0)}
ROLES |= {"w1": (GATE_UP, 0), "w3": (GATE_UP, 1), "w2": (DOWN, 0)}
ONE_EXPERT = re.compile(rf"(.*\.experts)\.([0-9]+)\.({'|'.join(ROLES)})\.weight")


class Place(NamedTuple):
    """Where a tensor goes in the experts of a layer."""

    experts: Experts | None  # None in a layer that transformers does not build, such as one for extra predictions
    projection: str
    expert: int | None = None  # None if the tensor has them all
    half: int = 0
    transposed: bool = False  # it ends in [inputs, outputs]


def without(config: Any, pattern: str) -> Any:
    """A copy that has no key that matches, at any depth."""
    if not isinstance(config, dict):
        return config
    return {key: without(value, pattern) for key, value in config.items() if not re.fullmatch(pattern, key)}


def _model_class(folder: Folder) -> type[PreTrainedModel]:
    """Only one of transformers' own, whatever the config's auto_map asks for."""
    names, kind = folder.config.get("architectures"), folder.config.get("model_type")
    found = getattr(transformers, str(names[0]), None) if names and isinstance(names, list) else None
    if not names and str(kind) in transformers.CONFIG_MAPPING:
        found = transformers.MODEL_FOR_CAUSAL_LM_MAPPING.get(transformers.CONFIG_MAPPING[str(kind)], None)
    if not (isinstance(found, type) and issubclass(found, PreTrainedModel)):
        raise CheckpointError(
            f"{folder.path / CONFIG} describes the model {names or kind}, which transformers "
            f"{transformers.__version__} does not have. Code that comes with a checkpoint is never run"
        )
    return found


def build_model(folder: Folder) -> PreTrainedModel:
    """On the meta device."""
    model_class = _model_class(folder)
    config_class: Any = model_class.config_class
    # The name of an implementation may be that of a repository, whose code transformers would fetch and run.
    plain = without(folder.config, f"{STORAGE_KEYS}|auto_map|.*_implementation(_internal)?")
    try:
        config = config_class.from_dict(config_class._decode_special_floats(plain))
        with torch.device("meta"):
            return model_class(config)
    except Exception as error:  # a wrong value can raise anything in a model's constructor
        cause = f"it has an unknown name, {error}" if isinstance(error, KeyError) else error
        raise CheckpointError(f"{folder.path / CONFIG} describes no valid {model_class.__name__}: {cause}") from error


def _by_kind(transforms: list[Any]) -> tuple[list[WeightRenaming], list[WeightConverter]]:
    renamings = [each for each in transforms if isinstance(each, WeightRenaming)]
    return renamings, [each for each in transforms if isinstance(each, WeightConverter)]


class Skeleton:
    def __init__(self, folder: Folder) -> None:
        self.folder, self.model = folder, build_model(folder)
        self.layers = find_experts(self.model)
        self.state = self.model.state_dict()
        self._owners = {f"{each.name}.{name}": (each, name) for each in self.layers for name in each.projections}
        self._loading = _by_kind(get_model_conversion_mapping(self.model))
        self._loaded_name = cache(self._find_loaded_name)

    @cached_property
    def _saving(self) -> tuple[list[WeightRenaming], list[WeightConverter]]:
        transforms = get_model_conversion_mapping(self.model, add_legacy=False)[::-1]
        return _by_kind([each.reverse_transform() for each in transforms if not isinstance(each, PrefixChange)])

    def published_name(self, name: str) -> tuple[str, bool]:
        """The name that the model's makers gave this parameter, and whether they also arranged it differently."""
        published, pattern = rename_source_key(name, *self._saving, reverse=True)
        return published, pattern is not None

    def _find_loaded_name(self, name: str) -> tuple[str, list[Any]]:
        """The parameter that from_pretrained would load this tensor into, and what it would do to it."""
        loaded, pattern = rename_source_key(name, *self._loading, self.model.base_model_prefix, self.state)
        if loaded not in self.state and name in self.state:
            return name, []
        return loaded, next((each.operations for each in self._loading[1] if pattern in each.source_patterns), [])

    def merges(self, name: str) -> bool:
        """Whether from_pretrained knows this tensor as one expert's matrix."""
        return bool(ONE_EXPERT.fullmatch(name)) and self._loaded_name(name)[0] in self._owners

    def place(self, name: str, shape: tuple[int, ...]) -> Place | None:
        """None for a tensor that is no weight of routed experts."""
        if found := ONE_EXPERT.fullmatch(name):
            experts, _ = self._owners.get(self._loaded_name(f"{found[1]}.{DOWN}")[0], (None, ""))
            if len(shape) != 2 or (experts is None and self._loaded_name(name)[0] in self.state):
                raise CheckpointError(
                    f"{name}, of shape {list(shape)}, is in a layout of experts that is not supported"
                )
            projection, half = ROLES[found[3]]
            return Place(experts, projection, int(found[2]), half)
        if len(shape) != 3:
            return None
        loaded, operations = self._loaded_name(name)
        if loaded in self._owners:
            experts, projection = self._owners[loaded]
            if others := [type(each).__name__ for each in operations if not isinstance(each, Transpose)]:
                raise CheckpointError(f"{name} is in a layout of experts that is not supported: it needs {others[0]}")
            turns = sum(not each.check_dims or shape != self.state[loaded].shape for each in operations)
            return Place(experts, projection, transposed=bool((turns + experts.module.is_transposed) % 2))
        layer, _, projection = loaded.rpartition(".")
        if layer.endswith(".experts") and projection in (GATE_UP, DOWN):
            hidden = self.layers[-1].weight(DOWN).shape[1]
            return Place(None, projection, transposed=shape[2 if projection == GATE_UP else 1] != hidden)
        return None

    def collect(self, places: dict[str, Place], shapes: dict[str, tuple[int, ...]]) -> dict[str, list[str]]:
        """For each parameter of the experts, its tensors in order. It raises unless they fill it exactly."""
        found: dict[str, dict[tuple[int | None, int], str]] = defaultdict(dict)
        for name, (experts, projection, expert, half, transposed) in places.items():
            if experts is None:
                continue
            count, outputs, inputs = experts.weight(projection).shape
            wanted = [count, outputs, inputs] if expert is None else [outputs // (1 + (projection == GATE_UP)), inputs]
            if transposed:
                wanted[-2:] = inputs, outputs
            if list(shapes[name]) != wanted:
                raise CheckpointError(f"{name} has shape {list(shapes[name])}; by {CONFIG} it must be {wanted}")
            if (expert or 0) >= count:
                raise CheckpointError(f"{name} is one expert too many; by {CONFIG} there are {count}")
            if (other := found[f"{experts.name}.{projection}"].setdefault((expert, half), name)) != name:
                raise CheckpointError(f"{name} and {other} are the same weight")
        return {parameter: self._in_order(parameter, found[parameter]) for parameter in self._owners}

    def _in_order(self, parameter: str, found: dict[tuple[int | None, int], str]) -> list[str]:
        experts, projection = self._owners[parameter]
        if (None, 0) in found:
            if len(found) > 1:
                raise CheckpointError(f"{self.folder.path} has {parameter} both whole and for each expert")
            return [found[None, 0]]
        halves = ["gate", "up"] if projection == GATE_UP else ["down"]
        keys = [(expert, half) for expert in range(len(experts.weight(projection))) for half in range(len(halves))]
        if missing := [key for key in keys if key not in found]:
            expert, half = missing[0]
            raise CheckpointError(
                f"{self.folder.path} lacks the {halves[half]} projection of {experts.name}.{expert}, "
                "or has it under a name that vLLM does not know"
            )
        return [found[key] for key in keys]
