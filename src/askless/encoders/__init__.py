"""Text encoders, their registry and the vector cache."""
