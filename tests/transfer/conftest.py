from contextlib import closing

import httpx2
import pytest

from tests.support.hub import FakeHub


@pytest.fixture
def hub(monkeypatch, user_home):
    """The only Hub that this test, and any process it starts, can reach."""
    from huggingface_hub import constants, set_client_factory
    from huggingface_hub.utils._http import default_client_factory

    def stay_on_loopback(request):
        if not str(request.url).startswith(f"{fake.url}/"):
            pytest.fail(f"Stopped a request to {request.url}")

    with closing(FakeHub()) as fake:
        for name, value in fake.settings.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("HF_HOME", str(user_home / "huggingface"))
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        # The client read its variables when this process imported it.
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, fake.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", fake.url)
        for switch in ("HF_HUB_DISABLE_XET", "HF_HUB_DISABLE_TELEMETRY"):
            monkeypatch.setenv(switch, "1")
            monkeypatch.setattr(constants, switch, True)
        set_client_factory(
            lambda: httpx2.Client(trust_env=False, event_hooks={"request": [stay_on_loopback]})
        )
        yield fake
        set_client_factory(default_client_factory)
