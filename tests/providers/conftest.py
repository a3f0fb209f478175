import pytest
from loguru import logger

from swarms_tot.calls import retry
from swarms_tot.models.provider.quirks import quirks_of


@pytest.fixture(autouse=True)
def fresh_process(monkeypatch):
    """Ports are reused, so what was learned of one server must not reach the next. Backoff is cut short."""
    quirks_of.cache_clear()
    monkeypatch.setattr(retry, "backoff", lambda state: 0.001)


@pytest.fixture
def warnings_logged():
    import swarms  # noqa: F401 - importing it removes loguru's handlers

    messages = []
    sink = logger.add(lambda message: messages.append(message.record["message"]), level="WARNING")
    yield messages
    logger.remove(sink)
