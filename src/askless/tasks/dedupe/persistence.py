"""What a dedupe project stores when it is exported: its entity ids, and a checkpoint."""

import hashlib
import json
import logging
from typing import Any

from askless.core.errors import ProjectError, format_count
from askless.core.questions import JsonObject
from askless.storage.artifacts import ArtifactStore
from askless.storage.model_file import deserialize_model, serialize_model
from askless.tasks.dedupe.checkpoint import Checkpoint
from askless.tasks.dedupe.clustering import ScoredClustering
from askless.tasks.dedupe.entities import EntityRegistry
from askless.tasks.dedupe.learner import Deduplicator

ENTITIES_ARTIFACT = "dedupe.entities"
POOL_ARTIFACT = "dedupe.pool"
RESULT_ARTIFACT = "dedupe.result"
CHECKPOINT_VERSION = 1
"""Increase it when sketches or features change, so that older checkpoints are ignored."""

logger = logging.getLogger(__name__)


class ResultArchive:
    """Reads and writes the artifacts of a project with the given `options`."""

    def __init__(self, artifacts: ArtifactStore, options: JsonObject) -> None:
        self._artifacts = artifacts
        identity = json.dumps([CHECKPOINT_VERSION, options], sort_keys=True)
        self._options_digest = hashlib.sha256(identity.encode()).hexdigest()
        self._stored: Checkpoint | None = None
        self._latest: tuple[ScoredClustering, EntityRegistry] | None = None

    def read_checkpoint(self) -> Checkpoint | None:
        """Return the checkpoint of the latest export, unless it is missing, outdated or damaged."""
        try:
            with self._artifacts.connect():
                pool, result = self._read_value(POOL_ARTIFACT), self._read_value(RESULT_ARTIFACT)
        except ProjectError as error:  # It can be rebuilt, so it blocks nothing.
            logger.warning("All records are compared again: %s", error)
            return None
        if pool and result and pool[0] == result[0] and pool[0][0] == self._options_digest:
            self._stored = Checkpoint(pool[1], result[1])
        return self._stored

    def record_result(self, learner: Deduplicator) -> EntityRegistry:
        """Assign entity ids to the clusters of `learner`, and store them and its checkpoint.

        Raises
        ------
        ProjectError
            If the stored ids are damaged.
        """
        result = learner.get_result()
        if self._latest is None or self._latest[0] is not result:
            self._latest = result, self._update_registry(learner)
        return self._latest[1]

    def _update_registry(self, learner: Deduplicator) -> EntityRegistry:
        checkpoint = learner.create_checkpoint()
        while True:
            # Answering waits for the transaction, so the ids are computed before it.
            content = self._artifacts.read_content(ENTITIES_ARTIFACT)
            previous = _deserialize(content, "the project's list of entity ids") or EntityRegistry()
            if len(previous.record_ids) > learner.store.item_count:
                raise ProjectError("rows were added during the export: export again")
            registry = learner.assign_entity_ids(previous)
            try:
                with self._artifacts.begin_transaction():
                    if self._artifacts.read_content(ENTITIES_ARTIFACT) != content:
                        continue
                    if registry is not previous:
                        self._artifacts.write_content(ENTITIES_ARTIFACT, serialize_model(registry))
                    if checkpoint is not None:
                        self._write_checkpoint(checkpoint)
            except ProjectError as error:
                logger.warning("New entity ids are not stored, and may change later: %s", error)
                return registry
            self._stored = checkpoint
            if change_count := len(registry.changes) - len(previous.changes):
                logger.warning(
                    "%s since the last export. To list them, export with --what entity-changes",
                    format_count(change_count, "entity id change"),
                )
            return registry

    def _write_checkpoint(self, checkpoint: Checkpoint) -> None:
        state, stored = checkpoint.pool_state, self._stored
        key = [self._options_digest, len(state.sketches.values)]
        if stored is None or stored.pool_state is not state:
            self._artifacts.write_content(POOL_ARTIFACT, serialize_model([key, state]))
        if stored is None or stored.fitted is not checkpoint.fitted:
            self._artifacts.write_content(
                RESULT_ARTIFACT, serialize_model([key, checkpoint.fitted])
            )

    def _read_value(self, name: str) -> Any:
        return _deserialize(self._artifacts.read_content(name), "the project's checkpoint")


def _deserialize(content: bytes | None, subject: str) -> Any:
    return None if content is None else deserialize_model(content, subject)
