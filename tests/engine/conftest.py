import pytest

from swarms_tot.calls import retry


@pytest.fixture(autouse=True, scope="package")
def no_backoff():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(retry, "backoff", lambda state: 0)
        yield
