"""Queries and confirmed edits on an open project."""

from collections.abc import Sequence

from pydantic import BaseModel

from askless.cli.formatting import format_annotation, format_conflict_advice
from askless.cli.line_input import confirm_action, is_interactive
from askless.console.options import EditOptions
from askless.console.output import print_message
from askless.core.errors import format_count
from askless.core.label_schema import SchemaEdit
from askless.labeling.messages import EditPreview, EditRequest, Session
from askless.labeling.service import LabelingService
from askless.project.project import Project


class OpenProject:
    """The implementation of `ProjectHandle`."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def run_query[R: BaseModel](self, name: str, result_type: type[R], **arguments: object) -> R:
        """Return the result of one of `Task.get_queries`."""
        return result_type.model_validate(self._project.run_query(name, **arguments))

    def apply_edits(
        self, edits: Sequence[SchemaEdit], options: EditOptions, *, to_stderr: bool = False
    ) -> bool:
        """Print the effect of `edits`, and return False unless they were then applied.

        Only an interactive user is asked to confirm: an edit deletes no answer and can be undone.
        """
        if not edits:
            return True
        service = LabelingService(self._project)
        requests = [EditRequest(operation=e.operation, arguments=e.arguments) for e in edits]
        preview = service.preview_edits(requests)
        for line in _format_preview(preview):
            print_message(line, to_stderr=to_stderr)
        if options.dry_run:
            if not preview.conflict_count:
                print_message("No answer would be set aside.")
            print_message("Dry run: nothing was changed.")
            return False
        needs_confirmation = bool(preview.conflict_count or preview.side_effects)
        is_asked = needs_confirmation and is_interactive() and not options.yes
        if is_asked and not confirm_action("Apply the edits?"):
            print_message("Nothing was changed.")
            return False
        service.apply_edits(Session(), requests, preview.schema_version)
        return True

    def print_conflict_count(self) -> None:
        """Print how many answers are set aside and where to correct them, if there are any."""
        if conflict_count := len(self._project.conflicts):
            print_message(format_conflict_advice(conflict_count, self._project.path))


def _format_preview(preview: EditPreview) -> list[str]:
    lines = list(preview.side_effects)
    if preview.conflict_count:
        lines.append(f"The edits set aside {format_count(preview.conflict_count, 'answer')}:")
        lines += [format_annotation(annotation, "  ") for annotation in preview.conflicts]
        if unlisted_count := preview.conflict_count - len(preview.conflicts):
            lines.append(f"  and {unlisted_count:,} more")
    if preview.restored_count:
        lines.append(f"The edits restore {format_count(preview.restored_count, 'answer')}.")
    return lines
