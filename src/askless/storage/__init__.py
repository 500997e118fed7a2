"""The project and model file formats, and their migrations."""
