"""The quality protocols, run with other tools."""
