"""The game in JAX, for training loops that run wholly under `jit`. It needs the `jax` extra."""

from .dynamics import State
from .gymnax_env import JaxPyramid, Params

__all__ = ["JaxPyramid", "Params", "State"]
