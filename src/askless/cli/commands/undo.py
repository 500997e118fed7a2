"""askless undo, and its inverse askless redo"""

from typing import Annotated

from typer import Option

from askless.cli.sessions import create_session
from askless.console.options import ProjectPath
from askless.console.output import print_message

Person = Annotated[str | None, Option(help="Consider only this person's actions.")]


def undo_action(project_path: ProjectPath, person: Person = None) -> None:
    """Undo the latest answer, skip, withdrawal, import or edit."""
    from askless.labeling.service import LabelingService
    from askless.project.project import Project

    session = create_session(person or "")
    with Project(project_path) as project:
        result = LabelingService(project).undo_action(session, any_person=person is None)
    print_message(result.notice)


def redo_action(project_path: ProjectPath, person: Person = None) -> None:
    """Redo the action that was undone last."""
    from askless.labeling.service import LabelingService
    from askless.project.project import Project

    session = create_session(person or "")
    with Project(project_path) as project:
        result = LabelingService(project).redo_action(session, any_person=person is None)
    print_message(result.notice)
