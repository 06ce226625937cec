"""Players, matches and ratings."""
