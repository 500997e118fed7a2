"""The site's template, learned from unlabelled pages, and the features that it gives to nodes."""

from collections.abc import Sequence
from dataclasses import replace

import numba
import numpy as np
import polars as pl

from askless.tasks.pages import features as column
from askless.tasks.pages.document import Page
from askless.tasks.pages.features import combine_hash, hash_text
from askless.tasks.pages.hyperparameters import Hyperparameters

_MAX_CAPTION_DISTANCE = 12
_LINK_TAG = hash_text("a")
_MAX_TITLE_LENGTH = 500
_MIN_TITLE_PART_LENGTH = 3


def find_template_texts(pages: Sequence[Page], hyperparameters: Hyperparameters) -> np.ndarray:
    """Return the sorted hashes of the texts that recur at one tag path on most pages with it.

    Conditioning on the path finds the captions of a template that few of the pages use.
    """
    if not pages:
        return np.zeros(0, np.int64)
    nodes = pl.DataFrame(
        {
            "page": np.repeat(np.arange(len(pages)), [len(page) for page in pages]),
            "path": np.concatenate([page.features[:, column.TAG_PATH] for page in pages]),
            "text": np.concatenate([page.layout[:, column.TEXT_HASH] for page in pages]),
        }
    )
    page_count = pl.col("page").n_unique()
    min_count = 2 + int(hyperparameters.min_template_page_share * len(pages))
    counts = (
        nodes.with_columns(path_count=page_count.over("path"))
        .group_by("path", "text")
        .agg(pl.first("path_count"), text_count=page_count)
    )
    is_frequent = pl.col("text_count") >= hyperparameters.min_template_path_share * pl.col(
        "path_count"
    )
    frequent = counts.filter(is_frequent, pl.col("text_count") >= min_count)
    return np.unique(frequent["text"].to_numpy())


def apply_template(page: Page, template_texts: np.ndarray) -> Page:
    """Return `page` with the features from `CAPTION` on, given `find_template_texts`."""
    features = page.features.copy()
    _write_context_features(features, page.layout, template_texts)
    if len(page) and page.layout[0, column.FLAGS] & column.IS_TITLE:
        text = np.frombuffer(page.text.encode("utf-32-le"), np.uint32)
        _mark_title_parts(features, page.layout, text)
    return replace(page, features=features)


@numba.njit(cache=True, nogil=True)
def _write_context_features(
    features: np.ndarray, layout: np.ndarray, template_texts: np.ndarray
) -> None:
    caption = heading = distance = 0
    occurrence_counts = {0: 0}
    for node in range(len(layout)):
        row, flags = features[node], layout[node, column.FLAGS]
        text, exact_text = layout[node, column.CAPTION_HASH], layout[node, column.TEXT_HASH]
        index = np.searchsorted(template_texts, exact_text)
        is_frequent = index < len(template_texts) and template_texts[index] == exact_text
        row[column.IS_TEMPLATE] = is_frequent or flags & column.IS_CAPTION != 0
        row[column.CAPTION], row[column.HEADING] = caption, heading
        row[column.CAPTION_DISTANCE] = combine_hash(caption, min(distance, _MAX_CAPTION_DISTANCE))
        path = row[column.CLASS_PATH]
        occurrence_count = occurrence_counts[path] if path in occurrence_counts else 0  # noqa: SIM401
        row[column.PATH_OCCURRENCE], occurrence_counts[path] = (
            occurrence_count,
            occurrence_count + 1,
        )
        if node:
            row[column.PREVIOUS_TEXT] = layout[node - 1, column.TEXT_HASH]
            row[column.PREVIOUS_ELEMENT] = features[node - 1, column.TWO_ANCESTORS]
            features[node - 1, column.NEXT_TEXT] = exact_text
            features[node - 1, column.NEXT_ELEMENT] = row[column.TWO_ANCESTORS]
        distance += 1
        # A frequent link before a link like it is a common value in a list, such as a genre.
        is_listed_link = (
            row[column.PARENT_TAG] == _LINK_TAG
            and not flags & column.IS_CAPTION
            and node + 1 < len(layout)
            and features[node + 1, column.CLASS_PATH] == path
        )
        if row[column.IS_TEMPLATE] and flags & column.HAS_LETTER and not is_listed_link:
            for earlier in range(max(node - distance, 0), node):
                features[earlier, column.NEXT_CAPTION] = text
            caption, distance = text, 0
            if flags & column.IS_HEADING:
                heading = text


@numba.njit(cache=True, nogil=True)
def _mark_title_parts(features: np.ndarray, layout: np.ndarray, text: np.ndarray) -> None:
    """Mark the nodes whose text occurs in that of node 0, which is the page's title."""
    title_length = min(layout[0, column.END], _MAX_TITLE_LENGTH)
    for node in range(len(layout)):
        start = layout[node, column.START]
        length = layout[node, column.END] - start
        if length < _MIN_TITLE_PART_LENGTH:
            continue
        for offset in range(title_length - length + 1):
            index = 0
            while index < length and text[offset + index] == text[start + index]:
                index += 1
            if index == length:
                features[node, column.IS_IN_TITLE] = 1
                break
