"""The active learner for relations between pairs of items, together with the items' labels."""

from typing import Any

import numpy as np
import polars as pl

from askless.core.errors import InputError
from askless.features.items import as_table
from askless.tasks.classify.interfaces import QueryContext, QueryStrategy
from askless.tasks.classify.joint_model import JointModel
from askless.tasks.classify.learner import Classifier
from askless.tasks.classify.pool import map_batches
from askless.tasks.classify.questions import HasRelation
from askless.tasks.classify.relation_model import RelationModel
from askless.tasks.classify.relation_strategy import RelationStrategy
from askless.taxonomy.taxonomy import Taxonomy

_INDEX_COLUMNS = ("left", "right")
_DECISION_THRESHOLD = 0.5


class RelationClassifier(Classifier):
    """Asks yes/no questions about items and about pairs, ranked by one value of information.

    Parameters
    ----------
    items : texts, table or matrix
    taxonomy : Taxonomy
        It declares each relation by a rule such as
        ``mayor_of(x, y) implies politician(x) and city(y)``.
    pairs : table
        The candidate pairs, with item indices in the columns `left` and `right`. Any other column,
        such as a sentence that names both items, is evidence about the pair.
    **options
        The keywords of `Classifier`. `questions` is always "yes-no", and `strategy` "voi".

    Raises
    ------
    InputError
        If `taxonomy` declares no relation, or `pairs` is empty or has an invalid index.

    References
    ----------
    .. [1] Y. Zhang, "Multi-Task Active Learning with Output Constraints", AAAI 2010, section 3.3.
    """

    def __init__(self, items: object, taxonomy: Taxonomy, pairs: object, **options: Any) -> None:
        options |= {"questions": "yes-no", "strategy": "voi"}
        super().__init__(items, taxonomy, **options)
        table = as_table(pairs)
        if not taxonomy.relations or not table.height or set(_INDEX_COLUMNS) - set(table.columns):
            raise InputError(
                "relations need a rule that declares one, and pairs with left and right"
            )
        rows = table.select(pl.col(_INDEX_COLUMNS).cast(pl.Int64, strict=False)).rows()
        indices = np.array([[self.store.validate_index(index) for index in row] for row in rows])
        self._relation_model = RelationModel(indices, table.drop(_INDEX_COLUMNS))

    @property
    def pairs(self) -> np.ndarray:
        """Shape (pairs, 2): the left and right item index of each candidate pair."""
        return self._relation_model.pairs

    def relation_proba(self) -> dict[str, np.ndarray]:
        """Return the probability that each relation holds for each pair, given all answers.

        Returns
        -------
        dict of str to numpy.ndarray of shape (pairs,)
        """
        return self._get_cached("relations", self._compute_relation_probabilities)

    def _compute_relation_probabilities(self) -> dict[str, np.ndarray]:
        probabilities = map_batches(self.predict_item_proba, self.pairs.ravel())
        probabilities = probabilities.reshape(*self.pairs.shape, -1)
        return {
            relation: self._relation_model.compute_probabilities(
                self.pool, self.store, relation, probabilities
            )
            for relation in self.taxonomy.relations
        }

    def _predict_relation(self, question: HasRelation) -> bool:
        rows = self._relation_model.get_rows(question)
        return bool((self.relation_proba()[question.relation][rows] > _DECISION_THRESHOLD).any())

    def _create_strategy(self, context: QueryContext) -> QueryStrategy:
        model, options = self._model, self._configuration.strategy_options
        joint_model = model if isinstance(model, JointModel) else JointModel(self.pool, "yes-no")
        return RelationStrategy(model, joint_model, self._relation_model, options)
