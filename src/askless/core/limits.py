"""The largest inputs that askless accepts. Larger ones are refused before any work."""

MAX_CELL_CHARACTERS = 1_000_000
MAX_LINE_CHARACTERS = 20_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_FILE_BYTES = 4 << 30
MAX_DOCUMENT_BYTES = 256 << 20
"""For a JSON or XML file, which is parsed in one piece."""
MAX_TAXONOMY_BYTES = 4 << 20
MAX_INFLATION = 200
"""The compression ratio of a gzip file or a workbook."""
MAX_LABELS = 5_000
MAX_DEPTH = 50
MAX_FIELDS = 60
MAX_SEGMENT_CHARACTERS = 20_000
