"""MuZero (Schrittwieser et al., 2020): its networks, its search in latents, and its targets and loss."""
