"""askless predict"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from askless.cli.outputs import check_output_path
from askless.console.options import DataPath, ReadOptions, SchedulerAddress, TextColumns
from askless.console.output import print_message


def predict_rows(
    model_path: Annotated[Path, Argument(help="A project or a saved model.", metavar="PROJECT")],
    data: DataPath,
    output_path: Annotated[
        Path,
        Argument(
            help="A file; or a new directory, if DATA is a directory of Parquet files.",
            metavar="OUT",
        ),
    ],
    *,
    text: TextColumns = None,
    records: Annotated[
        bool, Option("--records", help="For list pages: write a row for each record.")
    ] = False,
    scheduler: SchedulerAddress = None,
    read_options: ReadOptions,
) -> None:
    """Apply the model to new rows, or to a directory, zip or WARC file of pages."""
    from askless.core.cluster import on_cluster
    from askless.io.input_files import check_not_input, check_outside_inputs
    from askless.loading import load_pipeline
    from askless.prediction.batch import predict_file

    check_output_path(output_path, [model_path, data])
    with on_cluster(scheduler):
        pipeline = load_pipeline(model_path)
        check_not_input(output_path, pipeline.input_fingerprints, model_path)
        if data.is_dir() and not output_path.suffix:
            check_outside_inputs(output_path, pipeline.input_fingerprints, model_path)
        pipeline = replace(pipeline, text_columns=text or pipeline.text_columns)
        predict_file(pipeline, read_options.create_source(data), output_path, records)
    print_message(f"Wrote {output_path}")
