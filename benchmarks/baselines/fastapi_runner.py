"""Serve sentence-transformers and a scikit-learn classifier with FastAPI, on a loopback port.

It runs in its own environment, because transformers needs an older tokenizers than askless does.
The first argument is a JSON file with the model's name, the texts and their labels.
"""

import json
import socket
import sys
from pathlib import Path


def main() -> None:
    """Train, print the URL, and serve until the process is killed."""
    import uvicorn
    from fastapi import FastAPI
    from pydantic import BaseModel
    from sentence_transformers import SentenceTransformer
    from sklearn.linear_model import LogisticRegression

    class Row(BaseModel):
        text: str

    class Request(BaseModel):
        rows: list[Row]

    training = json.loads(Path(sys.argv[1]).read_text())
    encoder = SentenceTransformer(training["model"], revision=training["revision"], device="cpu")
    classifier = LogisticRegression().fit(encoder.encode(training["texts"]), training["labels"])
    app = FastAPI()

    @app.post("/predict")
    def predict_rows(request: Request) -> dict:
        vectors = encoder.encode([row.text for row in request.rows], show_progress_bar=False)
        return {
            "predictions": [
                {"label": str(classifier.classes_[row.argmax()]), "confidence": float(row.max())}
                for row in classifier.predict_proba(vectors)
            ]
        }

    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"Serving http://127.0.0.1:{listener.getsockname()[1]}/predict", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


if __name__ == "__main__":
    main()
