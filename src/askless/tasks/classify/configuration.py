"""The resolution of `Classifier`'s options into an encoder, a model and a strategy."""

from collections.abc import Iterable
from dataclasses import dataclass

from askless.core.errors import InputError, lookup_option
from askless.evaluation.advice import DEFAULT_GOALS
from askless.features.items import Items
from askless.models.estimators import Estimator
from askless.selection.strategies import STRATEGIES, Strategy
from askless.selection.value import REWARDS
from askless.tasks.classify.encoder_choice import Features, resolve_encoder_name
from askless.tasks.classify.interfaces import LabelModel
from askless.tasks.classify.joint_model import JointModel
from askless.tasks.classify.per_output import PerOutputModel, PerOutputNaiveBayes
from askless.tasks.classify.pool import ItemPool
from askless.tasks.classify.ranking import StrategyOptions
from askless.tasks.classify.relevance_feedback import RECALL_STRATEGY


@dataclass(frozen=True)
class Configuration:
    """Validated options, in which "auto" remains only for the default query strategies.

    Attributes
    ----------
    question_mode : {"labels", "yes-no", "tasks"}
    encoder_name : str or None
        None for word features only.
    model : str or Estimator
    smoothing : {"pool", "laplace"}
    strategy_options : StrategyOptions
    """

    question_mode: str
    encoder_name: str | None
    model: str | Estimator
    smoothing: str
    strategy_options: StrategyOptions

    @property
    def strategy_name(self) -> str:
        """The name that a project records with each answer."""
        strategy = self.strategy_options.strategy
        return strategy if isinstance(strategy, str) else "custom"

    def create_model(self, pool: ItemPool) -> LabelModel:
        """Return the model for `pool`, or raise `InputError` if `model` is unknown."""
        if self.model == "joint":
            return JointModel(pool, self.question_mode)
        if self.model == "naive-bayes":
            return PerOutputNaiveBayes(pool, self.question_mode, self.smoothing)
        return PerOutputModel(pool, self.question_mode, self.model)


def resolve_configuration(
    items: Items,
    question_mode: str,
    features: Features,
    model: str | Estimator,
    smoothing: str,
    strategy: str | Strategy,
    reward: str,
    mode: str,
    randomise: bool,
    objective: str,
) -> Configuration:
    """Validate the options that `Classifier` documents, and register an encoder object.

    Raises
    ------
    InputError
        If an option has an unknown value.
    """
    _validate_choice("kind of questions", question_mode, ["labels", "yes-no", "tasks"])
    is_joint = model == "joint"
    if not callable(strategy):
        _validate_choice("strategy", strategy, ["auto", "voi", *STRATEGIES])
    _validate_choice("reward", reward, REWARDS)
    _validate_choice("mode", mode, ["balance", "free"])
    _validate_choice("smoothing", smoothing, ["pool", "laplace"])
    _validate_choice("objective", objective, DEFAULT_GOALS)
    if objective == "recall":
        if strategy != "auto" or not is_joint or question_mode == "tasks":
            raise InputError(
                "the objective recall needs the default model and strategy, "
                "and questions of the kind labels or yes-no"
            )
        strategy = RECALL_STRATEGY
    if strategy == "auto" and (not is_joint or question_mode == "tasks"):
        strategy = "voi"
    strategy_options = StrategyOptions(strategy, reward, mode == "balance", randomise)
    encoder_name = resolve_encoder_name(features, items, is_joint)
    return Configuration(question_mode, encoder_name, model, smoothing, strategy_options)


def _validate_choice(option: str, value: object, choices: Iterable[str]) -> None:
    lookup_option(option, value, dict.fromkeys(choices))
