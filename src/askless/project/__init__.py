"""A project: its replayed state, transactions, imports, exports and reports."""
