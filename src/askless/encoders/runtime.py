"""Start ONNX Runtime sessions, without telemetry."""

import os
from pathlib import Path
from typing import Any


def create_session(model: Path | bytes, *, optimize: bool = True) -> Any:
    """Return a single-threaded `onnxruntime.InferenceSession`, which threads can share.

    Parameters
    ----------
    model : Path or bytes
        An ONNX file or its content.
    optimize : bool, default True
        Whether ONNX Runtime may rewrite the graph.
    """
    # Unless this is set before the import, ONNX Runtime stores a device id and uploads events.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # the calling program may have imported it already
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # errors are raised as well as logged
    if not optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
