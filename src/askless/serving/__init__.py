"""The HTTP server that predicts with a saved model."""
