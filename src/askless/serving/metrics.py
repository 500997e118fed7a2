"""The Prometheus metrics of a server."""

from collections.abc import Callable, Iterator

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, InfoMetricFamily, Metric

from askless.serving.model import ModelProvider

DURATION_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
BATCH_SIZE_BUCKETS = (1, 2, 4, 8, 16, 32, 64, 128)
CONFIDENCE_BUCKETS = (0.1, 0.25, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


class ServerMetrics:
    """The metrics, in their own registry. No label holds a value from a request."""

    def __init__(self, provider: ModelProvider, get_queue_length: Callable[[], int]) -> None:
        self._provider = provider
        self.registry = registry = CollectorRegistry()
        self.requests = Counter(
            "askless_requests", "Prediction requests, by status.", ["status"], registry=registry
        )
        self.durations = self._create_histogram(
            "request_duration_seconds", "The time to answer a request.", DURATION_BUCKETS
        )
        self.batch_sizes = self._create_histogram(
            "batch_rows", "The rows that are predicted together.", BATCH_SIZE_BUCKETS
        )
        self.confidences = self._create_histogram(
            "confidence", "The confidence of each prediction.", CONFIDENCE_BUCKETS
        )
        queue_length = Gauge("askless_queue_length", "Unanswered requests.", registry=registry)
        queue_length.set_function(get_queue_length)
        ProcessCollector(registry=registry)
        registry.register(self)

    def collect(self) -> Iterator[Metric]:
        """Yield the metrics of the model file. The registry calls this on each scrape."""
        provider, model = self._provider, self._provider.model
        labels = {"task": model.task_name, "version": model.version}
        yield InfoMetricFamily("askless_model", "The model in use.", labels)
        reloads = CounterMetricFamily(
            "askless_model_reloads", "Changes of the model file.", labels=["outcome"]
        )
        reloads.add_metric(["success"], provider.reload_count)
        reloads.add_metric(["failure"], provider.failed_reload_count)
        yield reloads

    def _create_histogram(self, name: str, help_text: str, buckets: tuple[float, ...]) -> Histogram:
        return Histogram(f"askless_{name}", help_text, buckets=buckets, registry=self.registry)
