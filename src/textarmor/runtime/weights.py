"""A network's weights as plain arrays."""

import copy

from torch import nn

from textarmor.core.arrays import Floats


def merged_weights(network: nn.Module) -> dict[str, Floats]:
    """A copy of the weights, with any LoRA adapters merged in."""
    network = copy.deepcopy(network)
    for layer in network.modules():
        if hasattr(layer, "lora_A"):
            layer.merge()  # type: ignore[operator]
    return {
        name.replace(".base_layer", ""): values.cpu().numpy()
        for name, values in network.state_dict().items()
        if "lora_" not in name
    }
