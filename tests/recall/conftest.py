from tests.support.commands import cli  # noqa: F401
