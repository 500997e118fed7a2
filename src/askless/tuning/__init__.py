"""Gradient training of a transformer encoder's upper layers.

`layers` and `trainer` import JAX, which only the `train` extra installs.
"""

from importlib.util import find_spec


def is_training_installed() -> bool:
    """Return whether the `train` extra is installed, without importing it."""
    return all(find_spec(name) for name in ("jax", "optax"))
