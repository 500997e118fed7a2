"""Anonymous downloads of pinned files from the Hugging Face Hub."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from askless.core.errors import EncoderError

COMMIT_HASH = re.compile(r"[0-9a-f]{40}")
_SETTINGS_LOCK = threading.Lock()


def download_file(repository: str, revision: str, filename: str) -> Path:
    """Return a file's path in the Hub client's cache, downloading it if it is absent.

    Parameters
    ----------
    repository : str
        The model's id, such as "Xenova/all-MiniLM-L6-v2".
    revision : str
        A full commit hash, for which the client makes no request once the file is cached.
    filename : str
        The path within the repository.

    Returns
    -------
    Path

    Raises
    ------
    EncoderError
        If the download fails.
    """
    from huggingface_hub import hf_hub_download

    with _translate_errors(repository), _disable_extra_requests():
        return Path(hf_hub_download(repository, filename, revision=revision, token=False))


def resolve_revision(repository: str, revision: str) -> str:
    """Return the commit hash of a branch or tag. A cached one is used without a request.

    Raises
    ------
    EncoderError
        If the repository or the revision doesn't exist, or the request fails.
    """
    from huggingface_hub import try_to_load_from_cache

    if COMMIT_HASH.fullmatch(revision):
        return revision
    with _translate_errors(repository):
        cached = try_to_load_from_cache(repository, "config.json", revision=revision)
    if isinstance(cached, str):
        return Path(cached).parent.name
    return _download_listing(repository, revision).name


def list_files(repository: str, revision: str) -> frozenset[str]:
    """Return the paths of a commit's files. The listing is requested once, and then cached.

    It tells a file that doesn't exist from one that hasn't been downloaded, even offline.

    Raises
    ------
    EncoderError
        If the request fails.
    """
    from huggingface_hub import get_cached_repo_tree
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    with _translate_errors(repository):
        try:
            files = get_cached_repo_tree(repository, revision=revision)
        except CachedRepoTreeNotFoundError:
            _download_listing(repository, revision)
            files = get_cached_repo_tree(repository, revision=revision)
    return frozenset(file.path for file in files)


def _download_listing(repository: str, revision: str) -> Path:
    """Cache the commit's listing and its `config.json`, and return its snapshot directory."""
    from huggingface_hub import snapshot_download
    from tqdm import tqdm

    class HiddenProgressBar(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: object, **options: object) -> None:
            super().__init__(*arguments, **options | {"disable": True})

    with _translate_errors(repository), _disable_extra_requests():
        return Path(
            snapshot_download(
                repository,
                revision=revision,
                allow_patterns="config.json",
                token=False,
                tqdm_class=HiddenProgressBar,
            )
        )


@contextmanager
def _translate_errors(repository: str) -> Iterator[None]:
    from huggingface_hub.errors import RepositoryNotFoundError, RevisionNotFoundError

    try:
        yield
    except EncoderError:
        raise
    except RevisionNotFoundError:
        raise EncoderError(f"the text encoder {repository} has no such revision") from None
    except RepositoryNotFoundError:
        raise EncoderError(
            f"{repository} is neither a directory nor a public model on the Hugging Face Hub. "
            "askless sends no token: download a private or gated model, and give its directory"
        ) from None
    except Exception as error:  # the client propagates the exceptions of its transports
        raise EncoderError(
            f"can't download the text encoder {repository} ({type(error).__name__}). Check the "
            'connection and try again, or use --features words (in Python, features="words"), '
            "which needs no download"
        ) from error


@contextmanager
def _disable_extra_requests() -> Iterator[None]:
    """Disable the client's telemetry and its Xet transport, which contacts further services.

    The client reads the equivalent environment variables only when it is imported, and the
    calling program may have imported it already.
    """
    from huggingface_hub import constants

    with _SETTINGS_LOCK:
        previous = constants.HF_HUB_DISABLE_TELEMETRY, constants.HF_HUB_DISABLE_XET
        constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_XET = True
        try:
            yield
        finally:
            constants.HF_HUB_DISABLE_TELEMETRY, constants.HF_HUB_DISABLE_XET = previous
