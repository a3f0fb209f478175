import os
import signal
import tempfile

# Before anything imports swarms or litellm: no telemetry, no download, no folder in the checkout.
os.environ["SWARMS_TELEMETRY_ON"] = "false"
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
_workspace = tempfile.TemporaryDirectory(prefix="swarms-tot-tests-")
os.environ["WORKSPACE_DIR"] = _workspace.name
# No test may reach a real provider with the developer's keys.
for _name in [name for name in os.environ if name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL"))]:
    del os.environ[_name]
# A shell's background job ignores Ctrl-C, and so would the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402
from hypothesis.internal.conjecture import providers  # noqa: E402

from swarms_tot.calls.pace import forget_paces  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
# Hypothesis also draws the literals of loaded modules, so the examples of a test would depend on its neighbours.
providers._get_local_constants = lambda: providers._local_constants


@pytest.fixture(autouse=True)
def fresh_paces():
    """Names and ports are reused, so one test's rate limit must not slow the next."""
    forget_paces()
