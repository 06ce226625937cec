"""Networks, their checkpoint file and inference. Only the modules that need torch import it."""
