"""One remote is one project for everyone. One path is not one place for two people."""

import pytest

from tests.support.git import make_repository
from tests.support.hook import AgentSession


def project_at(person, root, remote=None):
    name = root.rpartition("/")[2]
    return person.post("/projects/resolve", name=name, root=root, remote=remote)["project"]


def test_two_people_s_hooks_in_two_clones_reach_one_project(admin, first, second, tmp_path):
    ssh = make_repository(tmp_path / "shop", "git@example.com:Acme/Shop.git")
    https = make_repository(tmp_path / "work", "https://second@example.com/acme/shop/")
    AgentSession(first, ssh, "s1").start()
    AgentSession(second, https, "s2").start()
    sessions = admin.get("/sessions")["sessions"]
    assert {s["author"]: s["project"] for s in sessions} == {"first": "shop", "second": "shop"}


SPELLINGS = [
    ("ssh://git@ssh.github.com:443/acme/a.git", "https://www.github.com/acme/a"),
    ("git@github.com-work:acme/b.git", "https://github.com/acme/b.git"),
    ("ssh://git@git.example.com:2222/acme/sub/c.git", "https://git.example.com:8443/acme/sub/c"),
    ("git@ssh.dev.azure.com:v3/acme/web/d", "https://acme@dev.azure.com/acme/web/_git/d"),
    ("acme@vs-ssh.visualstudio.com:v3/acme/e/e", "https://acme.visualstudio.com/_git/e"),
    ("ssh://git@code.example.com:7999/web/f.git", "https://code.example.com/scm/web/f.git"),
]


def test_each_host_s_ssh_and_https_addresses_are_one_remote(first, second):
    ours = [project_at(first, f"/one/p{n}", ssh) for n, (ssh, _) in enumerate(SPELLINGS)]
    theirs = [project_at(second, f"/two/q{n}", https) for n, (_, https) in enumerate(SPELLINGS)]
    assert ours == theirs == [f"p{n}" for n in range(len(SPELLINGS))]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (None, None),
        ("git@example.com:acme/app", None),
        ("git@example.com:acme/app", "git@example.com:other/app"),
    ],
)
def test_one_path_on_two_machines_is_two_projects(first, second, ours, theirs):
    names = [project_at(first, "/work/app", ours), project_at(second, "/work/app", theirs)]
    assert names[0] != names[1]
    assert [project_at(first, "/work/app"), project_at(second, "/work/app")] == names


def test_a_folder_from_before_there_were_holders_keeps_its_project(admin, first):
    assert [project_at(each, "/work/notes") for each in (admin, first, admin)] == ["notes"] * 3


def test_merged_projects_stay_one_for_both(admin, first, second):
    kept, other = project_at(first, "/work/app"), project_at(second, "/work/app")
    admin.post("/projects/merge", source=other, target=kept)
    assert project_at(first, "/work/app") == project_at(second, "/work/app") == kept
