"""Ways to play against a network: GTP, the terminal and the web."""
