"""What vLLM's model code and vllm-ascend's loaders take. docs/reference/models.md names their versions."""

from typing import Any

from ..experts import Experts
from ..schemes import Scheme
from .folder import CheckpointError
from .skeleton import DOWN, ROLES

# vLLM reads descales only for single experts. By the end of a fused tensor's name, the names of an expert's matrices.
SPLITS = {
    ".experts.gate_up_proj": ("gate_proj", "up_proj"),
    ".experts.down_proj": ("down_proj",),
    ".experts.*.gate_proj.weight": ("gate_proj", "up_proj"),
    ".experts.*.down_proj.weight": ("down_proj",),
    ".experts.*.w1.weight": ("w1", "w3"),
    ".experts.*.w2.weight": ("w2",),
    ".input_linear.weight": ("w1", "w3"),
    ".output_linear.weight": ("w2",),
}
# The exception: vLLM's code for these model types reads only fused tensors, with fused descales.
STAY_FUSED = ("granitemoehybrid",)


def split_names(name: str) -> tuple[str, tuple[str, ...]] | None:
    """The layer of a fused tensor, and the names of its matrices."""
    for ending, matrices in SPLITS.items():
        if name.endswith(ending):
            return f"{name.removesuffix(ending)}.experts", matrices
    return None


def unservable(reason: str) -> CheckpointError:
    return CheckpointError(
        f"vllm-ascend could not load the result: {reason}. "
        "Choose --scheme bfloat16 to serve this model, or add --no-vllm to write it for models.load alone"
    )


def require_servable(experts: Experts, scheme: Scheme) -> None:
    _, hidden, width = experts.weight(DOWN).shape
    if scheme.scaling == "mx" and (hidden % 64 or width % 64):
        raise unservable(f"{experts} has the sizes {hidden} and {width}, and MXFP8 needs multiples of 64")


def caveat(layers: list[Experts]) -> str:
    """Why vllm-ascend stops at a result that is sound. Its loader raises at the first such bias."""
    if not any(experts.module.has_bias for experts in layers):
        return ""
    return (
        "These experts have biases, which vllm-ascend's quantized experts lack. models.load reads this checkpoint; "
        "to serve the model with vllm-ascend, choose --scheme bfloat16."
    )


def quantization_config(scheme: Scheme) -> dict[str, Any]:
    """It selects the experts by patterns, because vLLM renames and fuses the other modules.

    It has only the keys that are needed. vLLM pins its own compressed-tensors, which rejects a newer one's keys.
    """
    if scheme.scaling == "mx":
        # ModelOpt's format quantizes all that its wildcards do not exclude. These match any other end than ".experts".
        others = [f"*[!{'.experts'[start]}]{'.experts'[start + 1 :]}" for start in range(len(".experts"))]
        return {"quant_method": "modelopt", "quant_algo": "MXFP8", "ignore": ["lm_head", *others]}
    kind = "int" if scheme.dst_type == "int8" else "float"
    numbers = {"num_bits": 8, "type": kind, "symmetric": True}
    # vllm-ascend asks about <layer>.0.gate_proj, whatever the checkpoint calls it.
    matrices = rf".*\.experts\.\d+\.({'|'.join(ROLES)})$"
    group = {
        "targets": [f"re:{matrices}"],
        "weights": numbers | {"strategy": "channel", "dynamic": False},
        "input_activations": numbers | {"strategy": "token", "dynamic": True},
    }
    return {
        "quant_method": "compressed-tensors",
        "format": f"{kind}-quantized",
        "quantization_status": "compressed",
        "config_groups": {"group_0": group},
        "ignore": ["lm_head", f"re:(?!{matrices})"],
    }
