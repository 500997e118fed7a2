"""The public interface of a project file."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from os import PathLike, fspath
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self, cast

import polars as pl
from pydantic import BaseModel

from askless.core.annotations import Annotation, Conflict, Provenance, Purpose, Source
from askless.core.errors import Contradiction, InputError, format_count, lookup_option
from askless.core.html import DictReport, render_report
from askless.core.interfaces import TuningReport
from askless.core.label_schema import LabelSchema, SchemaEdit
from askless.core.machine_labels import MachineLabelReport
from askless.core.questions import Question
from askless.core.validation import validate_share
from askless.evaluation.risk_control import Acceptance
from askless.features.items import as_items, as_table
from askless.io.input_files import check_not_input, fingerprint_inputs
from askless.prediction.pipeline import PredictionPipeline
from askless.project.acceptance import use_audited_model
from askless.project.appender import align_columns
from askless.project.audits import select_audit, select_question
from askless.project.exporter import export_project
from askless.project.importer import ImportOptions, add_machine_labels, import_answers
from askless.project.learners import LearnerProvider
from askless.project.repository import ProjectRepository
from askless.project.result_cache import ResultCache
from askless.project.review import MIN_DISAGREEMENT, LabelIssue, find_label_issues
from askless.project.saving import build_pipeline
from askless.project.state import ProjectState
from askless.project.status import Status, compute_status
from askless.project.transaction import EditEffect, preview_edits
from askless.project.tuning import OUTDATED_TUNING_ADVICE, fine_tune_project, get_tuning_status
from askless.storage.event_log import EventLog
from askless.storage.events import Event, ItemOrigin, ProjectSettings
from askless.storage.model_file import serialize_model
from askless.tasks.interface import GenericLearner, GenericTask, get_task_type
from askless.tasks.options import validate_options

if TYPE_CHECKING:
    from askless.web.notebook import NotebookPage

logger = logging.getLogger(__name__)


class Project:
    """The ask and teach loop on a project file, which threads and processes may share.

    Each call that writes is one transaction, and is on disk when the call returns. A file of an
    earlier format is upgraded when it is opened, or only in memory if it is read-only.

    Parameters
    ----------
    path : path-like
        An existing project file; see `Project.create`.

    Raises
    ------
    ProjectError
        If the file is missing, damaged, foreign or of a newer format.
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        self.repository = ProjectRepository(path)
        self._learner_providers: dict[int | None, LearnerProvider] = {}
        self._asked: dict[Question, tuple[Question, Provenance]] = {}
        self._page: NotebookPage | None = None

    @classmethod
    def create(
        cls,
        path: str | PathLike[str],
        job: str,
        items: object,
        *,
        inputs: Iterable[str | PathLike[str]] = (),
        origins: Sequence[ItemOrigin] = (),
        **options: object,
    ) -> Self:
        """Create a project file and open it. An existing file is never replaced.

        Parameters
        ----------
        path : path-like
        job : str
            The name of the task, such as "classify", "dedupe" or "segment".
        items : texts or table
        inputs : iterable of path-like
            Files that no output may replace.
        origins : sequence of ItemOrigin
            The files and rows that `items` came from, in order.
        **options
            The options of the task's learner, and `text`: the column or columns to read.
        """
        converted = as_items(items)
        if not isinstance(converted, pl.Series | pl.DataFrame) or not len(converted):
            raise InputError("items must be a non-empty list of texts, or a table with rows")
        table = pl.DataFrame(converted)
        configuration = get_task_type(job).configure_project(table, options)
        preprocessors = dict(configuration.preprocessors)
        settings = ProjectSettings(
            task_name=job,
            columns=table.columns,
            text_columns=configuration.text_columns,
            options=configuration.options,
            initial_schema=configuration.schema.to_json(),
            input_fingerprints=fingerprint_inputs(inputs, path),
            preprocessors=serialize_model(preprocessors) if preprocessors else None,
        )
        EventLog.create(path, settings, table, origins)
        return cls(path)

    def close(self) -> None:
        """Close the file, and the page of `label`."""
        self._close_page()
        self.repository.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def path(self) -> Path:
        """The project file."""
        return self.repository.path

    @property
    def task(self) -> GenericTask:
        """The task, with the current items and labels."""
        with self.repository.read_state() as state:
            return state.task

    @property
    def schema(self) -> LabelSchema:
        """The current labels."""
        return self.task.schema

    @property
    def encoder_name(self) -> str:
        """The text encoder, with its revision if it has one, or "words" if there is none."""
        return self.task.get_encoder_name()

    @property
    def answers(self) -> Mapping[Question, object]:
        """The standing answer to each question, oldest first."""
        with self.repository.read_state() as state:
            return MappingProxyType(dict(state.store.answers))

    @property
    def annotations(self) -> list[Annotation]:
        """The standing answers with their source, purpose and transaction, oldest first."""
        with self.repository.read_state() as state:
            return [entry for entries in state.annotations.values() for entry in entries]

    @property
    def conflicts(self) -> list[Conflict]:
        """The answers that are set aside, because they contradict the rules or each other."""
        with self.repository.read_state() as state:
            return [state.conflicts[key] for key in sorted(state.conflicts)]

    def learner(self) -> GenericLearner:
        """Return the task's learner with the standing answers. Teaching it changes no file."""
        with self._get_learners(None).use_learner() as learner:
            return learner

    def label(
        self, *, person: str | None = None, port: int | None = None, height: int = 640
    ) -> NotebookPage:
        """Serve the labelling page in the background, and return it for a notebook to show.

        It runs until its `close`, the project's `close` or the next call of `label`.

        Parameters
        ----------
        person : str, optional
            The name that is stored with the answers. By default the login name.
        port : int, optional
            The port on 127.0.0.1. By default any free one.
        height : int
            The height of the frame, in pixels.
        """
        from askless.web.notebook import NotebookPage

        self._close_page()
        self._page = NotebookPage(self, person, port, height)
        return self._page

    def ask(self) -> Question | None:
        """Return the next question, or None if no question is open.

        It is the most informative one, except that one question in ten is an audit.
        """
        selected = select_question(self.repository, self._get_learners(None))
        if selected is None:
            return None
        self._asked[selected[0]] = selected
        return selected[0]

    def ask_audit(self) -> Question | None:
        """Return a random question, whose answer measures quality, or None if none is open.

        Answer it with `teach`, without looking at a prediction.
        """
        question = select_audit(self.repository, self._get_learners(None), allows_any_type=True)
        if question is not None:
            self._asked[question] = question, Provenance(Purpose.AUDIT)
        return question

    def teach(
        self,
        question: Question,
        answer: object,
        *,
        replace: bool = False,
        person: str = "",
        seconds: float | None = None,
        confidence: float | None = None,
        strategy: str = "",
        purpose: Purpose | None = None,
    ) -> list[Question]:
        """Record the answer to any question, asked or not. Repeating an answer has no effect.

        Parameters
        ----------
        question : Question
        answer : object
        replace : bool
            Withdraw the earlier answers that this one contradicts.
        person, seconds, confidence, strategy, purpose : optional
            Who answered, how long it took, how sure they were from 0 to 1, which query strategy
            selected the question, and why it was asked. The last two default to those with which
            `ask` or `ask_audit` returned it.

        Returns
        -------
        list of Question
            The questions whose answers were withdrawn.

        Raises
        ------
        Contradiction
            If the answer breaks a rule or, without `replace`, contradicts earlier answers.
        """
        confidence = _convert_number("confidence", confidence)
        if confidence is not None and not 0 <= confidence <= 1:
            raise InputError(f"confidence must be from 0 to 1, not {confidence!r}")
        seconds, purposes = _convert_number("seconds", seconds), {e.value: e for e in Purpose}
        with self.repository.begin_transaction(Source(person or "")) as transaction:
            question, asked = self._find_asked(transaction.state, question)
            purpose = lookup_option("purpose", purpose or asked.purpose, purposes)
            provenance = Provenance(purpose, strategy or asked.strategy, confidence, seconds)
            try:
                return transaction.add_answer(question, answer, provenance, overwrite=replace) or []
            except Contradiction as error:
                if not (contradiction := error).conflicts:
                    transaction.record_rejection(question, answer)
        raise contradiction

    def add_machine_labels(
        self, labels: Mapping[Any, object], source: str = "machine"
    ) -> MachineLabelReport:
        """Record a program's answers as `Learner.add_machine_labels` does, in one transaction."""
        return add_machine_labels(self.repository, labels, source)

    def skip(self, question: Question, *, person: str = "") -> None:
        """Never ask `question` again. A skip is not an answer."""
        with self.repository.begin_transaction(Source(person or "")) as transaction:
            transaction.skip_question(*self._find_asked(transaction.state, question))

    def undo(
        self, question: Question | None = None, *, person: str | None = None
    ) -> Question | None:
        """Undo the latest action, or withdraw the answer to `question`.

        Parameters
        ----------
        question : Question, optional
            Leave this question without an answer. The withdrawal is an action that can be undone.
        person : str, optional
            Undo this person's latest action. By default, anyone's.

        Returns
        -------
        Question or None
            The question of the action, or None for an edit of the labels.
        """
        with self.repository.begin_transaction(Source(person or "")) as transaction:
            if question is None:
                return self._get_question(transaction.undo_action(person))
            question = transaction.state.store.validate_question(question)
            if not (annotations := transaction.state.find_annotations(question)):
                raise InputError(f"{question} has no answer to withdraw")
            transaction.withdraw_answers([entry.id for entry in annotations])
            return question

    def redo(self, *, person: str | None = None) -> Question | None:
        """Redo the action that was undone last, and return its question as `undo` does."""
        with self.repository.begin_transaction(Source(person or "")) as transaction:
            return self._get_question(transaction.redo_action(person))

    def edit(self, change: str, *arguments: object, **keywords: object) -> None:
        """Edit the labels or rules. Answers follow their labels, and none is deleted.

        Answers that the edit contradicts are set aside in `conflicts`, with a logged warning.

        Parameters
        ----------
        change : str
            "add", "rename" or "merge"; for classify also "move", "describe", "target",
            "add_rule", "withdraw_rule" or "reject_rule".
        *arguments, **keywords
            Its arguments, as in `edit("rename", "delivery", "shipping")`.
        """
        with self.repository.begin_transaction() as transaction:
            effect = transaction.edit_schema([SchemaEdit(change, arguments, keywords)])
        if effect.new_conflicts:
            count = format_count(len(effect.new_conflicts), "answer")
            logger.warning("the edit set aside %s: see Project.conflicts", count)

    def preview_edit(self, change: str, *arguments: object, **keywords: object) -> EditEffect:
        """Return the effect that `edit` would have, and change nothing.

        Returns
        -------
        EditEffect
            `new_conflicts`, `restored_count` and `side_effects`.
        """
        with self.repository.read_state() as state:
            return preview_edits(state, [SchemaEdit(change, arguments, keywords)])

    def set_encoder(self, name: str | PathLike[str]) -> None:
        """Switch the project to another text encoder. Every answer is kept.

        Parameters
        ----------
        name : str or path-like
            As the `features` of `Classifier`. If it can't be loaded, nothing is changed.
        """
        self.repository.write_options(self.task.configure_encoder(fspath(name)))

    def add_items(self, items: object) -> None:
        """Append texts or rows. The indices of the existing items don't change."""
        converted = as_items(items)
        with self.repository.begin_transaction() as transaction:
            existing = transaction.state.task.items
            is_texts = isinstance(converted, pl.Series)
            table = pl.DataFrame({existing.key_columns[0]: converted}) if is_texts else converted
            self.repository.append_items(transaction, align_columns(as_table(table), existing))

    def import_answers(self, path: str | PathLike[str], **options: object) -> int:
        """Import all of a file's answers or none, and return how many were new.

        The options are the flags of `askless import`; see `ImportOptions`.
        """
        return import_answers(self.repository, path, validate_options(ImportOptions, options))

    def export(
        self,
        path: str | PathLike[str],
        what: str = "rows",
        *,
        min_precision: float | None = None,
        issues: bool = False,
    ) -> Acceptance | None:
        """Write the rows with their answers and predictions, or another kind of export.

        The suffix of `path` selects the format. If the encoder is unavailable, the answers are
        written without predictions. `min_precision` adds the column `askless_accepted`, and
        returns the result of `find_threshold`. `issues` adds the column `askless_issue`.
        """
        check_not_input(path, self.repository.read_settings().input_fingerprints, self.path)
        self._report_outdated_tuning()
        learners = self._get_prediction_learners()
        return export_project(self.repository, learners, path, what, min_precision, issues)

    def find_threshold(self, min_precision: float) -> Acceptance:
        """Return the confidence above which the audits show that precision, at the 95% level.

        Returns
        -------
        Acceptance
            `threshold`, which is None if the audits don't suffice, and `missing_audit_count`.
        """
        learners = self._get_prediction_learners()
        with use_audited_model(self.repository, learners, min_precision) as audited:
            return audited.acceptance

    def save(
        self, path: str | PathLike[str], *, min_precision: float | None = None, bundle: bool = False
    ) -> None:
        """Write the model, which predicts without the project.

        With `min_precision` it abstains unless its confidence is above that of `find_threshold`.
        If there is no such threshold, `InputError` is raised. With `bundle` the file also holds
        the text encoder, so it predicts offline.
        """
        check_not_input(path, self.repository.read_settings().input_fingerprints, self.path)
        self.build_pipeline(path, min_precision).save(path, bundle)

    def build_pipeline(
        self, model_path: str | PathLike[str], min_precision: float | None = None
    ) -> PredictionPipeline:
        """Train the model, and return it with what a file at `model_path` stores besides."""
        self._report_outdated_tuning()
        learners = self._get_prediction_learners()
        return build_pipeline(self.repository, learners, model_path, min_precision)

    def fine_tune(self) -> TuningReport:
        """Fine-tune the encoder as `Classifier.fine_tune` does, and store it in the project.

        It never sees an audit answer. An interrupted run changes nothing.
        """
        return fine_tune_project(self.repository, self._get_prediction_learners())

    def status(self, quality: bool = True) -> Status:
        """Return the counts and, with `quality`, train models to estimate it from the audits."""
        if not quality:
            return cast(Status, DictReport(compute_status(self.repository, None)))
        status = ResultCache(self.repository).load_or_compute(
            "status", lambda: compute_status(self.repository, self._get_prediction_learners())
        )
        return cast(Status, DictReport(status))

    def find_label_issues(self, min_score: float = MIN_DISAGREEMENT) -> list[LabelIssue]:
        """Return the answers that cross-validated models disagree with, the worst first.

        It takes 20 answers. Those that someone has reviewed and kept are left out.

        Parameters
        ----------
        min_score : float
            From 0 to 1. With 0, every answer is ranked.

        Returns
        -------
        list of LabelIssue
            Each has `question`, `answer`, `annotation`, `score`, and the answer `predicted`.
        """
        return find_label_issues(self.repository, self._get_prediction_learners(), min_score)

    def set_goal(self, goal: float | None) -> None:
        """Set the quality or recall, between 0 and 1, at which `status` advises stopping.

        None restores the default: a quality of 0.9, or a recall of 0.95.
        """
        self.repository.write_goal(None if goal is None else validate_share("goal", goal))

    def run_query(self, name: str, **arguments: object) -> BaseModel:
        """Return one of the task's own reports, such as "rules" or "clusters"."""
        return self._get_learners(None).run_query(name, arguments)

    def _repr_html_(self) -> str:
        return render_report(self.path.name, self.status(quality=False))

    def _close_page(self) -> None:
        if self._page is not None:
            self._page.close()
            self._page = None

    def _find_asked(self, state: ProjectState, question: Question) -> tuple[Question, Provenance]:
        """Return the equal question that was asked, which may carry a sampling weight, and why."""
        return self._asked.get(state.store.validate_question(question), (question, Provenance()))

    def _report_outdated_tuning(self) -> None:
        if get_tuning_status(self.repository) == "outdated":
            logger.warning(OUTDATED_TUNING_ADVICE)

    def _get_prediction_learners(self) -> LearnerProvider:
        task = self.task
        sample_size = task.prediction_sample_size
        return self._get_learners(sample_size if (sample_size or 0) < task.items.count else None)

    def _get_learners(self, sample_size: int | None) -> LearnerProvider:
        provider = LearnerProvider(self.repository, sample_size)
        return self._learner_providers.setdefault(sample_size, provider)

    def _get_question(self, events: Sequence[Event]) -> Question | None:
        with self.repository.read_state() as state:
            return None if events[-1].question is None else state.migrate_question(events[-1])


def _convert_number(name: str, value: object) -> float | None:
    """Return `value` as a built-in float, since SQLite stores a NumPy scalar as bytes."""
    if value is None:
        return None
    if not isinstance(value, Real):
        raise InputError(f"{name} must be a number, not {value!r}")
    return float(value)
