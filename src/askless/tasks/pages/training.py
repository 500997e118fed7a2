"""Fitting a `TrainedPageExtractor` to a pool's answers."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

from askless.core.errors import format_names
from askless.features.typed_fields import ValueParser
from askless.tasks.pages.examples import NodeTable, collect_examples
from askless.tasks.pages.hyperparameters import Hyperparameters
from askless.tasks.pages.induction import induce_wrapper
from askless.tasks.pages.pool import PagePool
from askless.tasks.pages.predictor import TrainedPageExtractor
from askless.tasks.pages.profile import build_profiles
from askless.tasks.pages.questions import PageAnswer, PageValue, WhichValues
from askless.tasks.pages.records import find_interleaved_fields

logger = logging.getLogger(__name__)


def fit_extractor(
    pool: PagePool,
    answers: Mapping[WhichValues, PageAnswer],
    field_names: Sequence[str],
    types: Mapping[str, str],
    hyperparameters: Hyperparameters,
) -> TrainedPageExtractor:
    """Induce a wrapper for each field, and describe the answered pages' templates."""
    questions = _select_training_questions(answers, hyperparameters.max_training_pages)
    parsed = [(pool.get_page(question.item), answers[question]) for question in questions]
    pages = [page for page, _ in parsed if page is not None]
    page_answers = [answer for page, answer in parsed if page is not None]
    nodes, wrappers, record_fields = NodeTable(pages), {}, set()
    for name in field_names:
        values = [answer.get(name) for answer in page_answers]
        examples = collect_examples(nodes, values, hyperparameters.min_substring_share)
        wrappers[name] = induce_wrapper(examples, pool.sample_nodes, hyperparameters)
        if any(values) and not wrappers[name].clauses:
            texts = [str(value) for own in values for value in own or ()]
            logger.warning("no value of %r was found on its page: %s", name, format_names(texts, 3))
        for own in filter(None, values):
            if len(set(map(str, own))) < len(own) or (len(own) > 1 and len(field_names) == 1):
                record_fields.add(name)

    value_nodes = []
    for page in pages:
        spans = {name: wrapper.extract_values(page).spans for name, wrapper in wrappers.items()}
        record_fields |= find_interleaved_fields(spans)
        value_nodes.append([page.find_node(start) for own in spans.values() for start, _ in own])
    for name in record_fields:
        wrappers[name] = replace(wrappers[name], is_record_field=True)

    parsers = {}
    for name, value_type in types.items():
        texts = [str(value) for answer in answers.values() for value in answer.get(name, ())]
        # A few answers rarely include a date that shows whether the day or the month is first.
        texts += [
            page.text[start:end]
            for page in pool.sample_pages.values()
            for start, end in wrappers[name].extract_values(page).spans
        ]
        parsers[name] = ValueParser.fit(value_type, texts)
    profiles = build_profiles(pages, value_nodes, pool.sample_paths)
    return TrainedPageExtractor(wrappers, pool.template_texts, profiles, len(pages), parsers)


def _select_training_questions(
    answers: Mapping[WhichValues, PageAnswer], max_count: int
) -> list[WhichValues]:
    """Prefer clicked answers, and then the latest, which correct what the others have missed."""

    def has_position(question: WhichValues) -> bool:
        return any(
            isinstance(value, PageValue) for own in answers[question].values() for value in own
        )

    selected = set(sorted(answers, key=has_position)[-max_count:])
    return [question for question in answers if question in selected]
