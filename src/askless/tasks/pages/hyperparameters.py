"""The hyperparameters of `PageExtractor`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from askless.tasks.pages import features as column


def _list_condition_costs() -> dict[int, float]:
    return {
        **dict.fromkeys((column.CAPTION, column.CAPTION_DISTANCE, column.PREVIOUS_TEXT), 2.0),
        **dict.fromkeys((column.CLASS_PATH, column.PARENT, column.TWO_ANCESTORS), 2.0),
        **dict.fromkeys((column.INDEXED_PATH, column.ROW_INDEX, column.BLOCK_INDEX), 4.0),
        **dict.fromkeys((column.NEXT_TEXT, column.NEXT_CAPTION, column.NEXT_ELEMENT), 4.0),
        **dict.fromkeys((column.SHAPE, column.COARSE_SHAPE, column.LAST_WORD), 4.0),
        column.FIRST_WORD: 4.0,
        **dict.fromkeys((column.RELATIVE_PATH, column.IS_TEMPLATE, column.IS_IN_TITLE), 4.0),
    }


def _list_similarity_weights() -> dict[int, float]:
    return {
        **dict.fromkeys((column.CAPTION, column.PREVIOUS_TEXT), 4.0),
        **dict.fromkeys((column.CAPTION_DISTANCE, column.COARSE_SHAPE, column.FIRST_WORD), 2.0),
        **dict.fromkeys((column.SHAPE, column.COLUMN_HEADER), 2.0),
    }


@dataclass(frozen=True)
class Hyperparameters:
    """The tuned constants of wrapper induction. Costs and rewards are in nats.

    Attributes
    ----------
    sample_size : int
        How many pool pages the template and the rules are learned from.
    max_sample_nodes : int
        The sample ends early once it holds this many text nodes.
    scan_size : int
        How many further pages of a larger pool are considered for each question.
    max_training_pages : int
        How many answered pages are learned from. People's clicks come first.
    min_template_page_share, min_template_path_share : float
        A text belongs to the template if it occurs at one tag path on two more than this share
        of all pages, and on this share of the pages that have the path.
    min_substring_share : float
        If at least this share of a field's values is no whole node, all may be parts of nodes.
    condition_costs, default_condition_cost : mapping, float
        The negative log prior of a rule's condition, by feature.
    substring_cost : float
        The cost of a rule that was derived from a part of a node.
    coverage_reward : float
        The reward for finding all values of an answered page.
    distant_target_weight : float
        Multiplies that reward for a value whose similarity to the seed is below `min_similarity`.
    false_positive_cost : float
        The cost of selecting a wrong node on an answered page.
    slicer_error_cost : float
        The cost of a rule whose best slicer gets no example right.
    pool_weight : float
        The reward for a rule whose nodes have utility 1 on all sample pages.
    max_rule_deficit : float
        Rules this far behind the best on the answers are not evaluated on the sample.
    similarity_weights : mapping
        The weight of a feature in the similarity of two nodes. The default is 1.
    min_similarity, similarity_scale : float
        A node's utility is its similarity to the nearest value, less the greater of
        `min_similarity` and its similarity to the nearest other node, divided by the scale.
    constant_share, constant_utility : float
        A node whose text is on this share of the pages has at most this utility.
    runner_up_utility : float
        The utility of a page's further candidates, unless they continue a list.
    max_clause_count : int
    min_clause_share : float
        A further clause must cover this share of the answered values.
    minority_share, minority_pool_factor : float
        This share of a committee is drawn with `pool_weight` multiplied by the factor.
    alternative_slicer_interval : int
        One committee member in this many uses another slicer than the best.
    novelty_weight : float
        What an unseen context of a field adds to a page's score, beside the disagreement.
    density_exponent : float
        A field's score is multiplied by this power of the share of pages that behave alike.
    """

    sample_size: int = 200
    max_sample_nodes: int = 150_000
    scan_size: int = 300
    max_training_pages: int = 100
    min_template_page_share: float = 0.05
    min_template_path_share: float = 0.5
    min_substring_share: float = 0.2
    condition_costs: Mapping[int, float] = field(default_factory=_list_condition_costs)
    default_condition_cost: float = 3.0
    substring_cost: float = 2.0
    coverage_reward: float = 12.0
    distant_target_weight: float = 0.2
    false_positive_cost: float = 36.0
    slicer_error_cost: float = 24.0
    pool_weight: float = 50.0
    max_rule_deficit: float = 16.0
    similarity_weights: Mapping[int, float] = field(default_factory=_list_similarity_weights)
    min_similarity: float = 0.45
    similarity_scale: float = 0.1
    constant_share: float = 0.9
    constant_utility: float = 0.3
    runner_up_utility: float = -1.0
    max_clause_count: int = 12
    min_clause_share: float = 0.015
    minority_share: float = 0.25
    minority_pool_factor: float = 0.04
    alternative_slicer_interval: int = 6
    novelty_weight: float = 0.3
    density_exponent: float = 0.5
