"""A network as a Go engine."""
