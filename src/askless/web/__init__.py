"""The labelling page: its HTTP API, its server and its static files."""
