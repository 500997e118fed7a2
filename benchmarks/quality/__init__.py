"""Model quality after a fixed number of true answers."""
