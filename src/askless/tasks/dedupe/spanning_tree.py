"""The pairs that record the statement "these records are all the same"."""

from collections.abc import Mapping

from rapidfuzz import fuzz, process, utils

MAX_LEADER_COUNT = 20
MIN_LEADER_SIMILARITY = 60


def build_spanning_tree(texts: Mapping[int, str]) -> list[tuple[int, int]]:
    """Connect n records with n - 1 pairs, few of which are dissimilar, in linear time.

    The pairs become training examples. A star would turn one merge of two dissimilar clusters into
    many dissimilar matches, from which the model learns that everything matches. So this is leader
    clustering: a record links to its most similar leader, or else becomes a leader itself.

    Parameters
    ----------
    texts : mapping of int to str
        The text of each record, by its index.

    Returns
    -------
    list of tuple
        The links from the first leader to the others come last. A contradiction displaces the
        oldest answers first, so separating one record later withdraws only its own link.

    Examples
    --------
    >>> build_spanning_tree({0: "Acme", 1: "Zenith Foods", 2: "ACME", 3: "Zenith Food"})
    [(0, 2), (1, 3), (0, 1)]
    """
    leaders: dict[int, str] = {}
    pairs = []
    for index, raw_text in texts.items():
        text = utils.default_process(raw_text)
        cutoff = MIN_LEADER_SIMILARITY if len(leaders) < MAX_LEADER_COUNT else 0
        if nearest := process.extractOne(text, leaders, scorer=fuzz.ratio, score_cutoff=cutoff):
            pairs.append((nearest[2], index))
        else:
            leaders[index] = text
    indices = list(leaders)
    return pairs + [(indices[0], index) for index in indices[1:]]
