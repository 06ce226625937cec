"""A whole loss of your own: azero selfplay game=connect4 train.loss_path=own_loss.py"""

from torch.nn import functional


def loss(outputs, batch):
    """Scalar tensors, which are plotted and summed. Here the value learns the result by cross-entropy."""
    chance = (1 + outputs["value"].float()).clamp(1e-4, 2 - 1e-4) / 2
    return {
        "moves": functional.cross_entropy(outputs["policy"].float(), batch["policy"]),
        "result": functional.binary_cross_entropy(chance, (1 + batch["outcome"]) / 2),
    }
