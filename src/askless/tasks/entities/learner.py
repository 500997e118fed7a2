"""The active learner that finds entities in free text."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, islice
from os import PathLike

import numpy as np

from askless.core.errors import InputError, lookup_option
from askless.core.learner import TRAINED_CACHE_KEY, Learner, use_machine_labels
from askless.core.spans import Span
from askless.sequence.span_store import Spans
from askless.tasks.entities.encoder_choice import resolve_token_encoder
from askless.tasks.entities.examples import list_labelled_passages
from askless.tasks.entities.hyperparameters import Hyperparameters
from askless.tasks.entities.labels import EntityLabel, as_labels
from askless.tasks.entities.mentions import Mentions
from askless.tasks.entities.model import MODELS, TrainingSet
from askless.tasks.entities.pool import PassagePool
from askless.tasks.entities.predictor import TrainedEntityExtractor, read_texts
from askless.tasks.entities.questions import WhichEntities
from askless.tasks.entities.store import EntityStore, KnownMentions
from askless.tasks.entities.strategy import STRATEGIES


class EntityExtractor(Learner[WhichEntities, Spans]):
    """Learns to find mentions of entities, from answers to `WhichEntities` questions.

    Parameters
    ----------
    texts : sequence of str, or table with one column
        Sentences or whole documents. A question is about one passage of up to 600 characters.
    labels : mapping or iterable
        A description for each name, or else names or `EntityLabel` objects.
    seed : int
    features : str or path-like
        "auto" is roberta-base, or xlm-roberta-base if the texts are not English. Also a Hub name,
        a model's directory, or "words" for no encoder and no download.
    model : {"auto", "hmm"}
        A linear-chain CRF on token vectors and word features, or a hidden Markov model on words.
    strategy : {"auto", "committee", "random"}
        Facility location over uncertain tokens, query by committee, or random sampling.
    em : int
        For `model="hmm"`, the rounds of Baum-Welch on the unlabelled passages.
    hyperparameters : Hyperparameters, optional

    Raises
    ------
    InputError
        If there are no texts, or an argument is invalid.

    Notes
    -----
    `model="hmm", strategy="committee"` is the method in Sunita Sarawagi's slides "Classifying
    with limited training data: Active and semi-supervised learning".

    Examples
    --------
    >>> texts = ["We had ramen there.", "They had soup there."]
    >>> learner = EntityExtractor(texts, {"dish": "A food or drink"}, features="words")
    >>> learner.teach(WhichEntities(0), [Span(7, 12, "dish")])
    []
    >>> learner.predict(["I had ramen today."])
    [[Span(start=6, end=11, label='dish')]]
    """

    store: EntityStore
    item_question_type = WhichEntities

    def __init__(
        self,
        texts: object,
        labels: Mapping[str, str] | Iterable[str | EntityLabel],
        *,
        seed: int = 0,
        features: str | PathLike[str] = "auto",
        model: str = "auto",
        strategy: str = "auto",
        em: int = 0,
        hyperparameters: Hyperparameters | None = None,
    ) -> None:
        series = read_texts(texts)
        if not len(series):
            raise InputError("there are no texts to extract entities from")
        self.labels = as_labels(labels)
        model_type = lookup_option("model", model, MODELS)
        strategy_type = lookup_option("strategy", strategy, STRATEGIES)
        super().__init__(EntityStore(series, [label.name for label in self.labels]), seed)
        self.strategy = strategy
        self.hyperparameters = hyperparameters or Hyperparameters()
        self.encoder_name = resolve_token_encoder(features, series, model)
        self.pool = PassagePool(
            self.store, self.labels, self.encoder_name, seed, self.hyperparameters
        )
        self._model = model_type(self.pool, em)
        self._query_strategy = strategy_type(self.pool, seed)

    def predict(self, texts: object = None) -> list[list[Span]]:
        """Find mentions.

        Parameters
        ----------
        texts : sequence or table, optional
            By default the pool, whose predictions include every answered span exactly.

        Returns
        -------
        list of list of Span
            The mentions of each text, in order, with offsets in the whole text.
        """
        if texts is not None:
            return self.trained(calibrated=False).predict(texts)
        questions = list(map(WhichEntities, range(self.store.item_count)))
        return self.find_mentions(questions).convert_to_lists()

    @use_machine_labels
    def trained(self, calibrated: bool = True) -> TrainedEntityExtractor:
        """Return the model fitted to all answers, which no longer needs the pool.

        Parameters
        ----------
        calibrated : bool
            Whether to calibrate its confidences, which takes a fit per cross-validation fold.

        Returns
        -------
        TrainedEntityExtractor
        """
        if not calibrated:
            return self._get_cached("uncalibrated", lambda: self._model.fit(self._list_examples()))
        return self._get_cached(
            TRAINED_CACHE_KEY,
            lambda: self._model.calibrate(self.trained(calibrated=False), self._list_examples()),
        )

    def predict_answers(self, questions: Sequence[WhichEntities]) -> list[Spans]:
        parses = self.find_mentions(questions).convert_to_lists()
        return [q.select_spans(spans) for q, spans in zip(questions, parses, strict=True)]

    @use_machine_labels
    def find_mentions(
        self, questions: Sequence[WhichEntities], calibrated: bool = False
    ) -> Mentions:
        """Return the known mentions of each question's text, and those predicted in its passage."""
        indices = np.array([question.item for question in questions], np.intp)
        texts, known_by_row = self.store.texts[indices], self.store.find_known_mentions(indices)
        groups = []
        for row, (question, text) in enumerate(zip(questions, texts, strict=True)):
            known = known_by_row.get(row, KnownMentions())
            passages = question.select_passages(text)
            groups.append([p for p in passages if not known.is_complete(p.start, p.end)])
        return self.trained(calibrated).find_mentions(texts, groups).with_answers(known_by_row)

    def compute_for_prefix[T](
        self, name: str, count: int, compute: Callable[[EntityStore], T]
    ) -> T:
        """Return `compute` of the first `count` answers, cached under `name` until they change."""
        answers = islice(self.answers.items(), count)
        return self._get_cached(
            name, lambda: compute(self.store.with_answers(dict(answers))), count
        )

    def _select_questions(self, count: int, avoid: list[WhichEntities]) -> list[WhichEntities]:
        pool, questions = self.pool, []
        excluded: dict[int, list[WhichEntities]] = defaultdict(list)
        for question in avoid:
            excluded[self.store.canonical_indices[question.item]].append(question)
        rows = self._query_strategy.rank_rows(self, pool.mark_rows([*self.answers, *avoid]))
        for question in chain((pool.questions[row] for row in rows), pool.iter_questions()):
            others = excluded.get(question.item, ())
            if self.store.is_open(question) and not any(map(question.overlaps, others)):
                questions.append(question)
                excluded[question.item].append(question)
                if len(questions) == count:
                    break
        return questions

    def _list_examples(self) -> TrainingSet:
        return list_labelled_passages(self.store, self.hyperparameters.max_training_characters)
