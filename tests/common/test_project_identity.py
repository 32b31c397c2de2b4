import pytest

from agentmemory.common.paths import normalize_path
from agentmemory.common.project_identity import ProjectIdentity, identify_project, normalize_remote
from tests.support.git import git, make_repository


def test_worktrees_and_subfolders_resolve_to_the_main_repository(tmp_path):
    shop = make_repository(tmp_path / "shop", "git@example.com:acme/shop.git")
    git(shop, "worktree", "add", tmp_path / "fix-1")
    (tmp_path / "fix-1" / "src").mkdir()

    expected = ProjectIdentity("shop", normalize_path(str(shop)), "example.com/acme/shop")
    for folder in (shop, shop / "deleted" / "folder", tmp_path / "fix-1", tmp_path / "fix-1/src"):
        assert identify_project(str(folder)) == expected


@pytest.mark.parametrize("bare", ["shop.git", "shop/.bare"])
def test_worktree_of_a_bare_repository_takes_its_name(tmp_path, bare):
    git(tmp_path, "clone", "--bare", make_repository(tmp_path / "source"), bare)
    git(tmp_path / bare, "worktree", "add", tmp_path / "fix-1")
    assert identify_project(str(tmp_path / "fix-1")).name == "shop"


def test_origin_wins_over_other_remotes(tmp_path):
    shop = make_repository(tmp_path / "shop")
    git(shop, "remote", "add", "fork", "https://example.com/me/shop")
    assert identify_project(str(shop)).remote == "example.com/me/shop"
    git(shop, "remote", "add", "origin", "https://example.com/acme/shop")
    assert identify_project(str(shop)).remote == "example.com/acme/shop"


@pytest.mark.parametrize(
    "url",
    [
        "https://example.com/acme/shop",
        "https://example.com/Acme/Shop.git/",
        "https://me:made-up@token@example.com:8443/acme/shop.git",
        "ssh://git@example.com:22/acme/shop.git",
        "git@example.com:acme/shop.git",
        "example.com:/acme/shop",
    ],
)
def test_every_spelling_of_a_remote_is_one_and_holds_no_credentials(url):
    assert normalize_remote(url) == "example.com/acme/shop"


@pytest.mark.parametrize(
    "path", ["C:\\Dev\\Shop", "c:/dev/shop/", "/c:/Dev/Shop", "\\\\?\\C:\\Dev\\Shop\\"]
)
def test_windows_spellings_are_one_folder(path):
    assert normalize_path(path) == "c:/dev/shop"


def test_a_dotfiles_repository_does_not_claim_folders_below_home(tmp_path, monkeypatch):
    home = make_repository(tmp_path / "me")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    assert identify_project(str(home / "notes")).name == "notes"


def test_the_override_wins(tmp_path):
    shop = make_repository(tmp_path / "shop")
    assert identify_project(str(shop), {"AGENTMEMORY_PROJECT_NAME": "x"}) == ProjectIdentity("x")


@pytest.mark.parametrize("folder", ["", "/"])
def test_no_folder_is_the_unknown_project(folder):
    assert identify_project(folder).name == "unknown"
