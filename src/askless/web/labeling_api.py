"""The routes of the labelling service. Each takes a JSON body by POST."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Depends, Request

from askless.core.questions import JsonObject
from askless.labeling.messages import (
    ActionResult,
    AnnotationView,
    Card,
    Counts,
    Disagreement,
    EditPreview,
    NextCard,
    Page,
    PrecisionCheck,
    SearchRow,
    Setup,
    Submission,
)
from askless.labeling.service import LabelingService
from askless.project.status import Status
from askless.web import schemas
from askless.web.people import BrowserRegistry


async def _get_service(request: Request) -> LabelingService:
    return request.app.state.service


async def _get_browsers(request: Request) -> BrowserRegistry:
    return request.app.state.browsers


Service = Annotated[LabelingService, Depends(_get_service)]
Browsers = Annotated[BrowserRegistry, Depends(_get_browsers)]

router = APIRouter(prefix="/api", responses={"4XX": {"model": schemas.ErrorResponse}})


@router.post("/join")
def register_browser(body: schemas.JoinRequest, browsers: Browsers) -> schemas.JoinResponse:
    return browsers.register_browser(body)


@router.post("/setup")
def get_setup(service: Service) -> Setup:
    return service.browser.get_setup()


@router.post("/counts")
def get_counts(service: Service) -> Counts:
    return service.browser.get_counts()


@router.post("/next")
def get_next_card(body: schemas.SessionRequest, service: Service) -> NextCard:
    return service.get_next_card(body.session)


@router.post("/submit")
def submit_answers(body: schemas.SubmitRequest, service: Service) -> ActionResult:
    return service.submit_answers(body.session, body.submission)


@router.post("/skip")
def skip_card(body: schemas.SkipRequest, service: Service) -> ActionResult:
    return service.skip_card(body.session, body.card)


@router.post("/withdraw")
def withdraw_answer(body: schemas.AnnotationActionRequest, service: Service) -> ActionResult:
    return service.withdraw_answer(body.session, body.annotation_id)


@router.post("/keep")
def keep_answer(body: schemas.AnnotationActionRequest, service: Service) -> ActionResult:
    return service.keep_answer(body.session, body.annotation_id)


@router.post("/undo")
def undo_action(body: schemas.SessionRequest, service: Service) -> ActionResult:
    return service.undo_action(body.session)


@router.post("/redo")
def redo_action(body: schemas.SessionRequest, service: Service) -> ActionResult:
    return service.redo_action(body.session)


@router.post("/preview")
def preview_edits(body: schemas.PreviewRequest, service: Service) -> EditPreview:
    return service.preview_edits(body.edits)


@router.post("/edit")
def apply_edits(body: schemas.ApplyEditsRequest, service: Service) -> ActionResult:
    return service.apply_edits(body.session, body.edits, body.schema_version)


@router.post("/question")
def open_question(body: schemas.QuestionRequest, service: Service) -> Card:
    return service.browser.open_question(body.question)


@router.post("/annotation")
def open_annotation(body: schemas.AnnotationRequest, service: Service) -> Card:
    return service.browser.open_annotation(body.annotation_id)


@router.post("/opinion")
def build_opinion_submission(body: schemas.AnnotationRequest, service: Service) -> Submission:
    return service.build_opinion_submission(body.annotation_id)


@router.post("/search")
def search_items(body: schemas.SearchRequest, service: Service) -> Page[SearchRow]:
    return service.browser.search_items(body.search, body.offset)


@router.post("/items")
def list_items(body: schemas.ItemsRequest, service: Service) -> Sequence[SearchRow]:
    return service.browser.list_items(body.indices)


@router.post("/history")
def list_history(body: schemas.PageRequest, service: Service) -> Page[AnnotationView]:
    return service.browser.list_history(body.offset)


@router.post("/conflicts")
def list_conflicts(body: schemas.PageRequest, service: Service) -> Page[AnnotationView]:
    return service.browser.list_conflicts(body.offset)


@router.post("/disagreements")
def list_disagreements(body: schemas.PageRequest, service: Service) -> Page[Disagreement]:
    return service.browser.list_disagreements(body.offset)


@router.post("/suspects")
def list_suspect_answers(body: schemas.PageRequest, service: Service) -> Page[AnnotationView]:
    return service.browser.list_suspect_answers(body.offset)


@router.post("/status")
def get_status(service: Service) -> Status:
    return service.browser.get_status()


@router.post("/goal")
def set_goal(body: schemas.GoalRequest, service: Service) -> Status:
    service.set_goal(body.goal)
    return service.browser.get_status()


@router.post("/precision")
def check_precision(body: schemas.PrecisionRequest, service: Service) -> PrecisionCheck:
    return service.browser.check_precision(body.min_precision)


@router.post("/query")
def run_query(body: schemas.QueryRequest, service: Service) -> JsonObject:
    return service.browser.run_query(body.name, body.arguments).model_dump(mode="json")
