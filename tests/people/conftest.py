import pytest

from tests.support.people import Person


@pytest.fixture
def admin(make_api):
    return make_api(AGENTMEMORY_SECRET="a-made-up-secret")


@pytest.fixture
def first(admin):
    return Person(admin, "first")


@pytest.fixture
def second(admin):
    return Person(admin, "second")
