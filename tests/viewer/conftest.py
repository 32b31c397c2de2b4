from tests.support.browser import browser, open_tab, shared_server, viewer  # noqa: F401
