"""The upgrade of model files from format 1, which release 0.1.0 wrote.

Format 1 stored the Python names of classes and fields. The strings in this module are file
formats, so they must not follow a rename in the code.
"""

import re

from askless.storage.tree import JsonTree

_TYPES: dict[str, tuple[str, dict[str, str]]] = {
    "Categories": ("features.category_block", {"vocabulary": "vocabulary", "weight": "weight"}),
    "Columns": (
        "features.input_schema",
        {"kind": "kind", "holds": "column_types", "is_sparse": "is_sparse"},
    ),
    "Compared": ("dedupe.comparison_field", {"name": "name", "kind": "kind", "weight": "weight"}),
    "DenseView": (
        "classify.dense_featurizer",
        {"space": "pipeline", "mentions": "keyword_matcher", "labels": "label_count"},
    ),
    "Estimators": ("classify.per_output_estimators", {"models": "estimators"}),
    "Field": (
        "segment.field",
        {
            "name": "name",
            "once": "once",
            "required": "required",
            "pattern": "pattern",
            "values": "values",
            "closed": "closed",
        },
    ),
    "Habits": (
        "segment.span_statistics",
        {"keeps": "punctuation_mask", "repeats": "repeat_penalties"},
    ),
    "Layout": (
        "dedupe.record_schema",
        {
            "source": "source_column",
            "joined": "column_groups",
            "fields": "fields",
            "block": "block_columns",
        },
    ),
    "Linear": (
        "classify.linear_model",
        {"weights": "weights", "bias": "bias", "mention": "keyword_weight"},
    ),
    "Matcher": (
        "dedupe.match_model",
        {
            "weights": "weights",
            "bias": "bias",
            "leads": "margin_weights",
            "rival_weights": "margin_score_weights",
        },
    ),
    "Meaning": ("features.embedding_block", {"encoder": "encoder_name", "centre": "mean"}),
    "Mentions": (
        "classify.keyword_matcher",
        {
            "vocabulary": "vocabulary",
            "terms": "term_indices",
            "phrases": "phrase_indices",
            "shares": "term_weights",
            "owners": "phrase_label_indices",
        },
    ),
    "Numbers": ("features.numeric_block", {"quantiles": "quantiles", "weight": "weight"}),
    "PlainView": (
        "classify.term_featurizer",
        {"columns": "schema", "vocabulary": "vocabulary", "counts": "use_counts"},
    ),
    "Recipe": (
        "prediction.pipeline",
        {"model": "predictor", "text": "text_columns", "splits": "splits"},
    ),
    "Residual": ("classify.residual_model", {"columns": "term_indices", "weights": "weights"}),
    "Space": (
        "features.pipeline",
        {
            "columns": "schema",
            "blocks": "blocks",
            "centre": "mean",
            "axes": "components",
            "landmarks": "centroids",
            "pulls": "smoothing_vectors",
            "heat": "temperature",
            "usual": "novelty_threshold",
        },
    ),
    "Tagger": (
        "sequence.tagger",
        {
            "features": "feature_hashes",
            "weights": "weights",
            "bias": "bias",
            "moves": "transitions",
        },
    ),
    "Topics": (
        "features.lsa_block",
        {
            "vocabulary": "vocabulary",
            "columns": "column_indices",
            "loadings": "components",
            "weight": "weight",
        },
    ),
    "TrainedClassifier": (
        "classify.predictor",
        {
            "labels": "taxonomy_arguments",
            "questions": "question_mode",
            "view": "featurizer",
            "model": "model",
            "threshold": "threshold",
            "residual": "residual",
        },
    ),
    "TrainedDeduplicator": (
        "dedupe.predictor",
        {
            "table": "table",
            "clusters": "clusters",
            "layout": "schema",
            "matcher": "model",
            "threshold": "threshold",
        },
    ),
    "TrainedSegmenter": (
        "segment.predictor",
        {
            "fields": "fields",
            "by_space": "split_on_whitespace",
            "tagger": "tagger",
            "sceptic": "supervised_tagger",
            "habits": "span_statistics",
            "calibration": "calibration_weights",
        },
    ),
    "Vectors": ("features.dense_matrix_block", {"centre": "mean", "scale": "scale"}),
    "Vocabulary": ("features.vocabulary", {"hashes": "term_hashes", "rarity": "idf"}),
    "WordScores": (
        "classify.naive_bayes_model",
        {"words": "term_log_probabilities", "priors": "log_priors"},
    ),
}
"""For each format 1 class name: its format 2 tag, and the format 2 key of each field name."""

_ADDED_FIELDS: dict[str, dict[str, JsonTree]] = {
    "classify.predictor": {"abstains_on_blank": False, "tuned_model": None, "tuned_weight": 0.0},
    "features.embedding_block": {"scale": None},
    "features.lsa_block": {"count_idf": None},
    "classify.term_featurizer": {"column_mask": None},
    "dedupe.comparison_field": {
        "decimal_separator": None,
        "date_order": None,
        "phone_digit_limit": 9,
        "is_detailed": False,
    },
    "dedupe.record_schema": {"rules": []},
    "dedupe.predictor": {"column_splitters": {"dict": {}}},
    "features.input_schema": {"decimal_separators": {"dict": {}}, "date_orders": {"dict": {}}},
    "prediction.pipeline": {"input_fingerprints": []},
    "segment.field": {"type": None},
    "segment.predictor": {"value_parsers": {"dict": {}}, "layouts": None},
}
"""For each tag: the keys that format 1 lacks, with the values that give its behaviour."""


def upgrade_tree(node: JsonTree) -> JsonTree:
    """Return the format 2 tree that is equivalent to the format 1 tree `node`.

    Raises
    ------
    KeyError, ValueError
        If `node` has a class, field or input kind that format 1 does not define.
    """
    match node:
        case list():
            return [upgrade_tree(child) for child in node]
        case {"dict": dict(children)}:
            return {"dict": {key: upgrade_tree(child) for key, child in children.items()}}
        case {"class": str(class_name), "fields": dict(old_fields)}:
            tag, keys = _TYPES[class_name]
            new_fields = {keys[name]: upgrade_tree(child) for name, child in old_fields.items()}
            if class_name == "Columns":
                new_fields |= _upgrade_input_kind(new_fields["kind"])
            if class_name == "Recipe":
                _move_splitters(new_fields)
            return {"type": tag, "fields": new_fields | _ADDED_FIELDS.get(tag, {})}
    return node


def _move_splitters(pipeline_fields: dict[str, JsonTree]) -> None:
    """Move a pipeline's segmenters into its deduplicator, the only predictor that had any."""
    splitters = pipeline_fields.pop("splits")
    pipeline_fields["text_columns"] = pipeline_fields["text_columns"] or []
    match pipeline_fields["predictor"]:
        case {"type": "dedupe.predictor", "fields": dict(predictor_fields)}:
            predictor_fields["column_splitters"] = splitters


def _upgrade_input_kind(description: JsonTree) -> dict[str, JsonTree]:
    """Convert the English description of a model's input to a kind and a column count."""
    if description == "texts":
        return {"kind": "texts", "column_count": None}
    if description == "a table":
        return {"kind": "table", "column_count": None}
    if match := re.fullmatch(r"a matrix of (\d+) columns", str(description)):
        return {"kind": "matrix", "column_count": int(match[1])}
    raise ValueError(f"unknown input kind {description!r}")
