"""Games whose rules are not compiled: a plain Python class, and other libraries' games as such classes."""
