"""askless train"""

from askless.console.options import ProjectPath
from askless.console.output import print_message


def train_encoder(project_path: ProjectPath) -> None:
    """Fine-tune the text encoder on the answers, for later questions, exports and models.

    It takes a few minutes, and is kept only if held-out answers show no loss.
    """
    from askless.project.project import Project

    with Project(project_path) as project:
        report = project.fine_tune()
    print_message(
        f"Log loss on {report.held_out_count:,} held-out items: {report.frozen_loss:.3f} with the "
        f"original encoder, {report.tuned_loss:.3f} with the tuned one."
    )
    if report.is_kept:
        print_message(f"Stored the encoder, tuned on {report.answered_count:,} answered items.")
    else:
        print_message("The tuned encoder was worse, so nothing changed. Try with more answers.")
