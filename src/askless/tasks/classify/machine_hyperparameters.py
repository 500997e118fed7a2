"""The tuned constants of learning from machine labels."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class MachineHyperparameters:
    """The `machine` attribute of `Hyperparameters`. A prior is a mean and a standard deviation."""

    max_item_count: int = 8_192
    """The number of machine-labelled items that a model is fitted to."""
    max_answer_count: int = 2_048
    """The number of answered items that the weights of the evidence are fitted to."""

    # Sources that are no better than chance
    min_tested_label_count: int = 100
    """A source with fewer complete labels is not tested."""
    min_z_score: float = 3.5
    """How far above chance the features or the answers must find a source."""
    min_refuting_answer_count: int = 20
    """Predictions ignore a source only if people have answered so many of its items."""

    # EM for each source's errors
    em_round_count: int = 8
    source_round_count: int = 3
    """With several sources, how often each is estimated against the model and the others."""
    prior_precision: float = 0.8
    """The probability that a statement is true, before any evidence."""
    precision_strength: float = 10.0
    """The number of items that shrink a statement's precision toward that of its source."""
    confusion_strength: float = 5.0
    """The number of errors that shrink a statement's confusions toward the label frequencies."""
    frequency_sample_size: int = 1_024
    """The number of random items on which the frequency of each statement is estimated."""

    # Ridge regression on machine labels
    ridge_penalty: float = 3.0
    ridge_scale: float = 2.0
    """Ridge predictions are multiplied by this and the logarithm of the number of labels."""

    # The weights of the evidence
    model_prior: tuple[float, float] = (0.5, 0.3)
    """For the scores of the model that has seen only answers."""
    cleaned_ridge_prior: tuple[float, float] = (0.4, 0.5)
    """For ridge regression on the posterior labels."""
    source_ridge_prior: tuple[float, float] = (0.1, 0.5)
    """For ridge regression on a source's own labels."""
    confusion_prior: tuple[float, float] = (0.5, 0.4)
    affirmed_prior: tuple[float, float] = (0.0, 0.7)
    denied_prior: tuple[float, float] = (0.0, 0.5)
    """For each label that a source affirms or denies, even if its whole statement is wrong."""
    gain_slope_prior: tuple[float, float] = (1.0, 0.3)
    gain_offset_prior: tuple[float, float] = (2.0, 3.0)
    """For the linear correction of the gains that EM has estimated.

    EM blames the sources for every disagreement with an untrained model, so the offset is positive.
    The sources share its mean, as they share that of `source_ridge_prior`.
    """

    # Questions and the trained model
    max_refit_interval: int = 32
    refits_per_doubling: int = 2
    """The schedule on which the evidence is refitted for questions."""
    min_pseudo_label_probability: float = 0.4
    """The trained model learns from the label sets whose posterior probability is higher."""


DEFAULT_MACHINE_HYPERPARAMETERS = MachineHyperparameters()
