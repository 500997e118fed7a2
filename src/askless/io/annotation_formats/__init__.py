"""Annotations in CoNLL, and from Label Studio, doccano, Prodigy, spaCy, dedupe and parserator."""

from askless.io.annotation_formats import (
    conll,
    dedupe,
    doccano,
    label_studio,
    parserator,
    prodigy,
    spacy,
)
from askless.io.annotation_formats.records import ImportedRecord, ReadOptions
from askless.io.json_reader import read_json_records
from askless.io.source import FileSource

__all__ = ["ImportedRecord", "ReadOptions", "read_annotation_file"]


def read_annotation_file(
    source: FileSource, options: ReadOptions | None = None
) -> list[ImportedRecord] | None:
    """Detect an annotation tool's format and read its records.

    Parameters
    ----------
    source : FileSource
        The file to read.
    options : ReadOptions, optional
        What to read from it.

    Returns
    -------
    list of ImportedRecord or None
        None if the file is in none of these formats, and may be a plain table.
    """
    options = options or ReadOptions()
    if source.suffix == ".xml":
        return list(parserator.read_records(source))
    if source.suffix in conll.SUFFIXES:
        return list(conll.read_records(source))
    if source.suffix not in (".json", ".jsonl", ".ndjson"):
        return None
    values = [
        (row, spacy.convert_training_tuple(value)) for row, value in read_json_records(source)
    ]
    rows = [(row, value) for row, value in values if isinstance(value, dict)]
    keys = {key for _, value in rows for key in value}
    if not keys or "askless_answers" in keys:
        return None
    for row, value in values:
        if not isinstance(value, dict):
            raise source.create_error("expected a JSON object, like the other rows", row)
    if label_studio.matches_format(rows):
        return label_studio.read_records(source, rows, options)
    if label_studio.matches_flat_format(keys) or label_studio.has_flat_results(rows):
        return list(label_studio.read_flat_records(source, rows, options))
    if options.column is not None:
        return None
    if dedupe.matches_format(keys):
        return list(dedupe.read_records(source, rows))
    if prodigy.matches_format(rows):
        return list(prodigy.read_records(source, rows))
    if spacy.matches_format(rows):
        return list(spacy.read_records(source, rows, options.predictions))
    if doccano.matches_format(keys):
        return list(doccano.read_records(source, rows))
    return None
