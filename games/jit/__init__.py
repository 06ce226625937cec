"""Compiling kernels: the decorators, their cache, and bit tricks. It knows no game."""
