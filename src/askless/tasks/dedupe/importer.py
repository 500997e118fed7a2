"""Import of answered pairs and of entity ids."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence

import polars as pl
import regex
from anyascii import anyascii
from rapidfuzz import fuzz, utils

from askless.core.errors import format_names
from askless.io.annotation_formats.records import ImportedRecord
from askless.io.readers import Table
from askless.tasks.dedupe.questions import SameEntity
from askless.tasks.dedupe.store import PairConstraints
from askless.tasks.exchange import Importer

logger = logging.getLogger(__name__)

_PLACEHOLDER_ID = regex.compile(
    r"-1(\.0+)?|\W*(n\W?a|n\.d|nan|nat|nil|null|none|unknown|unk|undefined|missing|blank|empty"
    r"|tb[acd]|todo|pending|unsure|unassigned|unmatched|unlabell?ed|unique|single(ton)?|other"
    r"|no|false|x{3,}|no[ _-]?(match|id|cluster|duplicates?)"
    r"|not[ _-]?(found|known|available|applicable|sure)|ref!|value!|name\?|div/0!|_*)\W*",
    regex.IGNORECASE,
)
_SENTINEL_ID = regex.compile(r"(0+|9{3,}|-9+)(\.0+)?")
"""Numbers that are placeholders in some files and real ids in others."""
_MIN_SENTINEL_SIMILARITY = 60


class DedupeImporter(Importer[SameEntity, bool, PairConstraints]):
    """Converts labelled pairs, or a column of entity ids, to `SameEntity` answers."""

    table_advice = "To import entity ids typed into a column, name it with --column"

    def normalize_match_keys(self, cells: pl.Series, is_normalized: bool) -> pl.Series:
        """Ignore case and punctuation. dedupe's examples also transliterate and parse numbers."""
        if is_normalized:
            cells = cells.str.replace(r"^(\d+)\.0+$", "$1").str.replace_all(r"\p{So}", "")
            cells = pl.Series(cells.name, [anyascii(cell) for cell in cells], pl.String)
        return cells.str.to_lowercase().str.replace_all(r"[\W_]", "")

    def read_table_records(
        self, table: Table, column: str | None, partial: bool
    ) -> Iterator[ImportedRecord]:
        """Pair each row with the previous row of its entity id. Different ids say nothing."""
        if column is None:
            raise table.source.create_error(
                f"name the column of entity ids with --column: "
                f"there are {format_names(table.frame.columns)}"
            )
        name = table.require_column(column, "--column")
        entity_ids = table.frame[name].str.strip_chars()
        placeholders = self._find_placeholder_ids(table.frame, entity_ids)
        if placeholders:
            logger.warning(
                "%s: rows with %s in %r were not matched, because these are placeholders for a "
                "missing id. If one is a real id, replace it with another value",
                *(table.source.path, format_names(placeholders), name),
            )
        skip_reason = f"no {name!r} id that another row shares"
        previous_records: dict[str, ImportedRecord] = {}
        rows = zip(table.row_numbers, table.frame.iter_rows(named=True), entity_ids, strict=True)
        for row, cells, entity_id in rows:
            record = ImportedRecord(row, cells, is_match=True, skip_reason=skip_reason)
            if entity_id and entity_id not in placeholders:
                record.paired_record = previous_records.get(entity_id)
                previous_records[entity_id] = record
            yield record

    def accepts_record(self, record: ImportedRecord) -> bool:
        return record.paired_record is not None

    def convert_record(
        self, record: ImportedRecord, indices: Sequence[int], store: PairConstraints
    ) -> Iterator[tuple[SameEntity, bool]]:
        if record.paired_record is not None and not (record.is_match and indices[0] == indices[1]):
            yield SameEntity(*indices), record.is_match

    def _find_placeholder_ids(self, frame: pl.DataFrame, entity_ids: pl.Series) -> list[str]:
        """Find the repeated ids that mean "no id", and would merge unrelated rows.

        A sentinel such as 0 is a real id if its cluster is of ordinary size and its rows are
        similar to each other.
        """
        sizes = Counter(filter(None, entity_ids))
        repeated = [entity_id for entity_id, size in sizes.items() if size > 1]
        placeholders = list(filter(_PLACEHOLDER_ID.fullmatch, repeated))
        sentinels = list(filter(_SENTINEL_ID.fullmatch, repeated))
        columns = [
            name
            for name in self.items.key_columns
            if name in frame.columns and name != entity_ids.name
        ]
        if entity_ids.name == "askless_cluster" or not columns:
            return placeholders
        ordinary_ids = set(repeated) - {*placeholders, *sentinels}
        max_size = 2 * max((sizes[entity_id] for entity_id in ordinary_ids), default=2)
        # A constant column would make any two rows similar.
        columns = [name for name in columns if frame[name].n_unique() > 1] or columns
        for entity_id in sentinels:
            rows = frame.filter(entity_ids == entity_id)[columns].rows()
            first, *others = (utils.default_process(anyascii(" ".join(row))) for row in rows)
            if sizes[entity_id] > max_size or any(
                max(fuzz.ratio(first, other), fuzz.token_sort_ratio(first, other))
                < _MIN_SENTINEL_SIMILARITY
                for other in others
            ):
                placeholders.append(entity_id)
        return placeholders
