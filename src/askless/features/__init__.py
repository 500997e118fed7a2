"""Feature extraction from texts, tables and matrices."""
