"""The read-only views of a project: setup, search, history, review and status."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from pydantic import BaseModel

from askless.core.annotations import MANUAL_STRATEGY, Annotation, Purpose
from askless.core.errors import InputError
from askless.core.questions import JsonObject, Question
from askless.labeling.messages import (
    AnnotationView,
    Card,
    Counts,
    Disagreement,
    Page,
    PrecisionCheck,
    Search,
    SearchRow,
    Selection,
    Setup,
)
from askless.labeling.scheduler import Assignment
from askless.labeling.trainer import Trainer
from askless.labeling.views import build_annotation_view, build_card, build_counts, build_item_views
from askless.project.acceptance import describe_acceptance, use_audited_model
from askless.project.repository import ProjectRepository
from askless.project.review import compare_second_opinions, find_suspect_answers
from askless.project.search import ItemSearch
from askless.project.state import ProjectState
from askless.project.status import Status, compute_status

PAGE_SIZE = 50


class ProjectBrowser:
    """Answers the requests that change nothing. A list returns `PAGE_SIZE` rows from `offset`."""

    def __init__(self, repository: ProjectRepository, trainer: Trainer) -> None:
        self._repository = repository
        self._trainer = trainer
        self._item_search: ItemSearch | None = None

    def get_setup(self) -> Setup:
        """Return the task, the labels and what can be done with them."""
        with self._repository.read_state() as state:
            task, settings = state.task, state.task.build_page_settings()
            return Setup(
                task_name=task.name,
                project_name=self._repository.path.name,
                labels=task.schema.list_labels(),
                advice=task.get_setup_advice(),
                edit_operations=list(task.schema.get_edit_functions()),
                question_modes=task.list_question_modes(),
                settings=settings.model_dump(mode="json") if settings else None,
                counts=build_counts(state),
            )

    def get_project_key(self) -> str:
        """Return a key that differs for a copy, and for a new project at the same path."""
        return f"{self._repository.path.resolve()}:{self._repository.read_settings().project_id}"

    def get_counts(self) -> Counts:
        """Return the figures that every view shows."""
        with self._repository.read_state() as state:
            return build_counts(state)

    def open_question(self, value: JsonObject) -> Card:
        """Return the card of any question, with the stored answer that it would change."""
        with self._repository.read_state() as state:
            question = state.store.validate_question(state.task.parse_question(value))
            annotations = state.find_annotations(question)
        return self._build_manual_card(question, annotations)

    def open_annotation(self, annotation_id: int) -> Card:
        """Return the card that changes a stored answer, pre-filled with that answer."""
        with self._repository.read_state() as state:
            if (annotation := state.find_annotation(annotation_id)) is None:
                raise InputError("that answer has just been changed or withdrawn")
            question = state.task.get_correction_question(annotation.question)
            try:
                state.store.validate_question(question)
            except InputError as error:
                conflict = state.conflicts.get(annotation_id)
                raise InputError(
                    f"that answer can't be corrected: {conflict.reason if conflict else error}. "
                    "Withdraw the answer, or undo the edit"
                ) from None
        return self._build_manual_card(question, [annotation])

    def search_items(self, search: Search, offset: int = 0) -> Page[SearchRow]:
        """Return the items that match `search`, with their answers."""
        indices = self._find_items(search)
        rows = self.list_items(indices[offset : offset + PAGE_SIZE])
        return Page(rows=rows, total_count=len(indices))

    def list_items(self, indices: Sequence[int]) -> list[SearchRow]:
        """Return the items at `indices`, each with every answer that is about it."""
        with self._repository.read_state() as state:
            selected = {state.store.validate_index(index) for index in indices}
            annotations = defaultdict(list)
            for annotation in state.iter_annotations():
                for index in selected.intersection(annotation.question.item_indices):
                    annotations[index].append(build_annotation_view(state, annotation))
            return [
                SearchRow(
                    **dict(item),
                    annotations=annotations[item.index],
                    question=question.to_json()
                    if (question := state.task.get_item_question(item.index))
                    else None,
                )
                for item in build_item_views(state.task, indices)
            ]

    def resolve_selection(self, selection: Selection) -> list[int]:
        """Return the selected item indices, each once."""
        hits = [] if selection.search is None else self._find_items(selection.search)
        excluded = set(selection.excluded)
        return [i for i in dict.fromkeys([*selection.indices, *hits]) if i not in excluded]

    def list_history(self, offset: int = 0) -> Page[AnnotationView]:
        """Return the standing and the set-aside answers, the latest first."""
        return self._list_annotations(lambda state: list(state.iter_annotations()), offset)

    def list_conflicts(self, offset: int = 0) -> Page[AnnotationView]:
        """Return the set-aside answers, the latest first."""
        return self._list_annotations(
            lambda state: [conflict.annotation for conflict in state.conflicts.values()], offset
        )

    def list_disagreements(self, offset: int = 0) -> Page[Disagreement]:
        """Return the answers that a second opinion disputes and that nobody has settled."""
        with self._repository.read_state() as state:
            comparisons = [entry for entry in compare_second_opinions(state) if entry.is_open]
            rows = [
                Disagreement(
                    standing=build_annotation_view(state, entry.standing),
                    opinion=build_annotation_view(state, entry.opinion),
                )
                for entry in comparisons[offset : offset + PAGE_SIZE]
            ]
            return Page(rows=rows, total_count=len(comparisons))

    def list_suspect_answers(self, offset: int = 0) -> Page[AnnotationView]:
        """Return the answers that cross-validated models disagree with. This trains models."""
        suspects = find_suspect_answers(self._repository, self._trainer.learners)
        with self._repository.read_state() as state:
            current = [a for entry in suspects if (a := state.find_annotation(entry.id))]
            return _build_page(state, current, offset)

    def get_status(self) -> Status:
        """Return the counts, the quality estimate and the advice. This trains models."""
        return compute_status(self._repository, self._trainer.learners)

    def check_precision(self, min_precision: float) -> PrecisionCheck:
        """Return what an export with `min_precision` would accept. This trains a model."""
        with use_audited_model(self._repository, self._trainer.learners, min_precision) as audited:
            acceptance = audited.acceptance
        return PrecisionCheck(threshold=acceptance.threshold, text=describe_acceptance(acceptance))

    def run_query(self, name: str, arguments: Mapping[str, object]) -> BaseModel:
        """Return one of the task's own reports; see `Task.get_queries`."""
        return self._trainer.learners.run_query(name, arguments)

    def _find_items(self, search: Search) -> list[int]:
        with self._repository.read_state() as state:
            if self._item_search is None or self._item_search.items is not state.task.items:
                self._item_search = ItemSearch(state.task.items)
            item_search = self._item_search
        return list(item_search.find_items(search.query).tolist())

    def _list_annotations(
        self, select: Callable[[ProjectState], list[Annotation]], offset: int
    ) -> Page[AnnotationView]:
        with self._repository.read_state() as state:
            return _build_page(state, sorted(select(state), key=lambda entry: -entry.id), offset)

    def _build_manual_card(self, question: Question, annotations: Sequence[Annotation]) -> Card:
        # An audit answer measures the model, so the model must not suggest its correction.
        is_audit = any(entry.provenance.purpose is Purpose.AUDIT for entry in annotations)
        has_hints = self._trainer.is_ready and not is_audit
        hints = self._trainer.build_hints(question) if has_hints else None
        answers = [(entry.question, entry.answer) for entry in annotations]
        assignment = Assignment(question, Purpose.QUERY, MANUAL_STRATEGY, hints, answers)
        with self._repository.read_state() as state:
            return build_card(state, assignment, [entry.id for entry in annotations])


def _build_page(
    state: ProjectState, annotations: Sequence[Annotation], offset: int
) -> Page[AnnotationView]:
    rows = [build_annotation_view(state, a) for a in annotations[offset : offset + PAGE_SIZE]]
    return Page(rows=rows, total_count=len(annotations))
