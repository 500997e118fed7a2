"""The recognition of pages whose template no answered page has."""

from collections.abc import Sequence
from dataclasses import dataclass

import numba
import numpy as np

from askless.storage.stored_types import stored_type
from askless.tasks.pages.document import Page
from askless.tasks.pages.features import TAG_PATH, TWO_ANCESTORS

MIN_NEIGHBOUR_OVERLAP = 0.6
MIN_CORE_SHARE = 0.75
REDUNDANT_FIT = 0.9
MAX_PROFILE_COUNT = 30


def list_paths(page: Page) -> np.ndarray:
    """Return the distinct tag paths and innermost element pairs of `page`, sorted."""
    return np.unique(page.features[:, [TAG_PATH, TWO_ANCESTORS]])


@numba.njit(cache=True, nogil=True)
def _compute_recall(features: np.ndarray, paths: np.ndarray) -> float:
    """Return the share of the sorted `paths` that occur in `features`, or 1 if there are none."""
    is_found = np.zeros(len(paths), np.bool_)
    for node in range(len(features)):
        for path in (features[node, TAG_PATH], features[node, TWO_ANCESTORS]):
            index = np.searchsorted(paths, path)
            if index < len(paths) and paths[index] == path:
                is_found[index] = True
    return is_found.sum() / len(paths) if len(paths) else 1.0


@stored_type("pages.profile", {"core_paths": "core_paths", "value_paths": "value_paths"})
@dataclass(frozen=True, eq=False)
class TemplateProfile:
    """The structure of one answered page's template.

    Attributes
    ----------
    core_paths : ndarray
        The page's paths that most similar pages share.
    value_paths : ndarray
        Those of them that lead to values. They expose a redesign that keeps the header and footer.
    """

    core_paths: np.ndarray
    value_paths: np.ndarray

    def measure_fit(self, page: Page) -> float:
        """Return how much of the template `page` has, from 0 to 1."""
        value_recall = _compute_recall(page.features, self.value_paths)
        # A page may lack some fields, so its values' paths count only once most are missing.
        return min(_compute_recall(page.features, self.core_paths), 1.5 * value_recall)


def build_profiles(
    pages: Sequence[Page], value_nodes: Sequence[Sequence[int]], sample_paths: Sequence[np.ndarray]
) -> list[TemplateProfile]:
    """Return profiles that the answered `pages` fit, given the `list_paths` of the sample."""
    profiles: list[TemplateProfile] = []
    for page, nodes in zip(pages, value_nodes, strict=True):
        if any(profile.measure_fit(page) >= REDUNDANT_FIT for profile in profiles):
            continue
        paths = list_paths(page)
        is_shared = np.array(
            [np.isin(paths, other, assume_unique=True) for other in (paths, *sample_paths)]
        )
        is_neighbour = is_shared.sum(axis=1) >= MIN_NEIGHBOUR_OVERLAP * len(paths)
        counts = is_shared[is_neighbour].sum(axis=0)
        core_paths = paths[counts >= MIN_CORE_SHARE * is_neighbour.sum()]
        # Another template with the same frame may be among the neighbours, and may outnumber it.
        value_paths = np.intersect1d(
            page.features[nodes][:, [TAG_PATH, TWO_ANCESTORS]], paths[counts > 2]
        )
        if len(core_paths):
            profiles.append(TemplateProfile(core_paths, value_paths))
    return profiles[:MAX_PROFILE_COUNT]
