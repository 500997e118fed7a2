"""Loading the trained model of a model file or of a project."""

from os import PathLike
from typing import Any

from askless.io.atomic import is_database
from askless.prediction import abstention  # noqa: F401  (registers its stored type)
from askless.prediction.pipeline import PredictionPipeline, read_pipeline


def load(path: str | PathLike[str]) -> Any:
    """Return the trained model in a model file or a project. No code in the file is executed.

    Parameters
    ----------
    path : path-like

    Returns
    -------
    Predictor
        The task's own type, such as `TrainedClassifier`.

    Raises
    ------
    ProjectError
        If the file is missing, damaged, foreign or of a newer format.
    """
    return load_pipeline(path).predictor


def load_pipeline(path: str | PathLike[str]) -> PredictionPipeline:
    """Return the pipeline in a model file, or train that of a project."""
    if not is_database(path):
        return read_pipeline(path)
    from askless.project.project import Project  # A model file needs no project code.

    with Project(path) as project:
        return project.build_pipeline(path)
