"""The command line, assembled from the generic commands and those of each task."""
