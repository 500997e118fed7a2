"""The quality, speed and scale of entity extraction."""
