"""Wrapper induction: the extraction of fields from a site's HTML pages."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from askless.tasks.pages.learner import PageExtractor as PageExtractor
    from askless.tasks.pages.predictor import TrainedPageExtractor as TrainedPageExtractor
    from askless.tasks.pages.questions import PageValue as PageValue
    from askless.tasks.pages.questions import WhichValues as WhichValues

EXPORTS = {
    "PageExtractor": "askless.tasks.pages.learner",
    "PageValue": "askless.tasks.pages.questions",
    "TrainedPageExtractor": "askless.tasks.pages.predictor",
    "WhichValues": "askless.tasks.pages.questions",
}
