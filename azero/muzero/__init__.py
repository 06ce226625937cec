"""MuZero's unrolled targets and loss. The rest of a run is `azero.training`'s."""
