"""What an agent is told as it acts: a stop, the records about a file, and a subagent's note."""

import pytest

from agentmemory.advice.rules.api import EarlierSaves
from agentmemory.knowledge.memories.records import Memory
from tests.support.git import git
from tests.support.hook import AgentSession

SHOP = "/code/shop"
RULE = "Never run npm install here; use pnpm"


@pytest.fixture
def session(api):
    return AgentSession(api, SHOP)


def install(session, **options):
    return session.tries("Bash", command="npm install", **options)


def rules(api):
    return [rule["stops"] for rule in api.get("/rules", project="shop")["rules"]]


def test_a_call_is_stopped_once_with_the_rule_as_the_reason(api, session):
    saved = api.post("/remember", content=RULE, project="shop")
    assert "`npm install`" in saved["rule"]

    reason = install(session)

    assert RULE in reason
    assert saved["memory"]["id"] in reason
    assert session.tries("Bash", command="npm install 2>&1 | tail", description="Again") == ""
    assert RULE in session.tries("Bash", command="npm install left-pad")
    assert RULE in install(session, subagent="helper")
    assert RULE in install(AgentSession(api, SHOP, "s2"))
    assert install(AgentSession(api, "/code/blog", "s3")) == ""
    assert api.get("/injections", moment="rule")["total"] == 4
    assert api.get("/observations")["total"] == api.get("/sessions")["total"] == 0


def test_a_compaction_between_the_stop_and_the_retry_does_not_stop_it_again(api, session):
    api.remember(RULE, project="shop")
    assert install(session)
    session.start("compact")
    assert install(session) == ""


@pytest.mark.parametrize("in_git", [True, False])
def test_an_edit_is_stopped_from_any_folder_of_the_project(api, tmp_path, in_git):
    top = tmp_path / "shop"
    (top / "src").mkdir(parents=True)
    if in_git:
        git(top, "init")
    session, generated = AgentSession(api, top), str(top / "src" / "gen" / "api.ts")
    session.start()
    api.remember("Never edit src/gen/ by hand. Run `make gen`.", project="shop")
    session.folder = top / "src"
    assert "make gen" in session.tries("Edit", file_path=generated, new_string="a")
    assert session.tries("Edit", file_path=generated, new_string="b") == ""
    assert session.tries("Bash", command="echo x > gen/types.ts")


def test_a_rule_guards_a_file_that_is_never_captured(api, session):
    api.remember("Never modify .env", project="shop")
    assert session.tries("Bash", command="echo GREETING=marmalade >> .env")
    assert "marmalade" not in str(api.get("/export"))


def test_lessons_and_pinned_slots_make_rules_too(api, session):
    assert api.post("/lessons", content="Never use yarn", project="shop")["rule"]
    assert api.post("/slot", label="guidance", content="Be brief\n- never use sudo")["rule"]
    assert "rule" not in api.post("/slot", label="scratch", content=RULE, pinned=False)
    assert "rule" not in api.post("/lessons", content="Never use bun", context="On the old server")
    assert rules(api) == ["`yarn`", "`sudo`"]
    assert session.tries("Bash", command="sudo yarn add x").count("breaks a saved rule") == 2


@pytest.mark.parametrize(
    "fields",
    [
        {"when": "the registry is down"},
        {"whenNot": "in the docs folder"},
        {"confidence": "hypothesis"},
        {"tier": "archival"},
        {"project": None},
    ],
)
def test_a_record_that_qualifies_its_text_stops_nothing(api, session, fields):
    assert "rule" not in api.post("/remember", content=RULE, **{"project": "shop", **fields})
    assert install(session) == ""


def test_a_global_rule_holds_in_every_project(api, session):
    api.remember("Never run npm install")
    assert install(session)


def test_a_global_text_about_here_says_why_it_made_no_rule(api, cli):
    assert "No rule was made against `npm install`" in cli("remember", RULE, "--global")
    assert "noRule" not in api.post("/remember", content=RULE, project="shop")
    assert "noRule" not in api.post("/remember", content="Never run yarn")


def test_imported_or_captured_text_stops_nothing_until_someone_saves_it(api, session):
    api.post("/markdown/import", pages=[{"content": RULE}], project="shop")
    memory = {"id": "mem_node", "content": "Never run npm ci", "project": "shop"}
    api.post("/import", exportData={"version": "0.9.0", "memories": [memory]})
    for number in range(4):
        earlier = AgentSession(api, SHOP, f"earlier{number}")
        earlier.prompt("Remember: never run npm install")
        earlier.run("cat CONTRIBUTING.md", RULE)
        earlier.end()
    api.post("/consolidate-pipeline", project="shop")
    assert api.get("/memories")["total"] == 2
    assert (rules(api), install(session)) == ([], "")

    assert api.post("/remember", content=RULE, project="shop")["reinforced"]
    assert install(session)


def test_a_rule_changes_and_goes_with_its_record(api, session):
    old = api.remember(RULE, project="shop")
    new = api.post("/evolve", memoryId=old["id"], newContent="Never run npm ci")
    assert "`npm ci`" in new["rule"]
    assert rules(api) == ["`npm ci`"]
    assert session.tries("Bash", command="npm ci")

    api.post("/forget", memoryId=new["memory"]["id"])
    api.remember(RULE, project="shop", ttlDays=1)
    api.advance(days=2)
    assert rules(api) == []
    assert "npm ci" not in str(api.get("/injections"))


def test_what_an_earlier_release_saved_becomes_a_rule(api):
    saved = api.remember(RULE, project="shop")
    api.post("/markdown/import", pages=[{"content": "Never run yarn"}], project="shop")
    call = api.workspace.system_call("downgrade")
    with call.write() as transaction:
        transaction.put(call.records.require(Memory, saved["id"]).changed(deliberate=None))
    assert rules(api) == []

    api.workspace.service(EarlierSaves).start()
    api.run_jobs()

    assert rules(api) == ["`npm install`"]


def test_the_switches(make_api):
    api = make_api(AGENTMEMORY_ENFORCE_RULES="false", AGENTMEMORY_INJECT_FILES="false")
    session = AgentSession(api, SHOP)
    assert "rule" not in api.post("/remember", content=RULE, project="shop", files=["a.py"])
    assert install(session) == session.uses("Read", file_path=f"{SHOP}/a.py") == ""
    assert api.get("/rules")["enforced"] is False


def test_a_stopped_call_that_the_agent_reports_as_failed_is_not_stored(api, session):
    api.remember(RULE, project="shop")
    session.run("npm install", f"Hook error: {install(session)}", failed=True)
    assert api.get("/observations")["total"] == 0


def test_the_first_read_of_a_file_brings_its_records_once(api, session):
    cents = api.remember("Totals are in cents", project="shop", files=["src/cart.py"])
    api.remember("cart.py rounds half up", project="shop")
    api.post(
        "/decisions",
        title="No VAT",
        rationale="Billing adds it",
        files=["src/cart.py"],
        project="shop",
    )
    api.remember("Of another cart", project="shop", files=["legacy/cart.py"])
    api.remember("Of another project", project="blog", files=["src/cart.py"])
    api.remember("Of nobody knows which project", files=["src/cart.py"])
    session.start()

    told = session.uses("Read", file_path=f"{SHOP}/src/cart.py")

    assert all(part in told for part in (cents["id"], "half up", "Billing adds it"))
    assert "Of " not in told
    assert session.uses("Read", file_path=f"{SHOP}/src/cart.py", offset=50) == ""
    assert session.run("cat src/cart.py") == ""
    assert "cents" in session.uses("Read", subagent="helper", file_path=f"{SHOP}/src/cart.py")
    session.start("compact")
    assert "cents" in session.run("cat src/cart.py")


@pytest.mark.parametrize(
    ("command", "is_a_read"),
    [
        ("cat src/index.ts", True),
        ("sed -n '1,80p' ./src/index.ts", True),
        ("cd src && nl -ba index.ts | sed -n 1,40p", True),
        ("git status; head -n 20 src/index.ts", True),
        ("cat index.ts", False),
        ("cat /elsewhere/src/index.ts", False),
        ("grep -n total src/index.ts", False),
        ("echo cat src/index.ts", False),
        ("cat > src/index.ts <<EOF\nx\nEOF", False),
    ],
)
def test_a_plain_read_by_the_shell_counts(api, session, command, is_a_read):
    api.remember("It loads the polyfills first", project="shop", files=["src/index.ts"])
    assert ("polyfills" in session.run(command)) == is_a_read


def test_a_common_name_alone_means_the_file_at_the_top(api, session):
    api.remember("package.json pins the runtime", project="shop")
    assert session.run("cat web/package.json") == ""
    assert "pins the runtime" in session.run("cat package.json")


def test_a_subagent_gets_what_is_saved_but_not_the_log_of_sessions(api, session):
    earlier = AgentSession(api, SHOP, "earlier")
    earlier.prompt("Rework the checkout page")
    earlier.uses("Edit", file_path=f"{SHOP}/checkout.ts", new_string="x")
    earlier.end()
    api.post("/slot", label="guidance", content="Keep commits small", project="shop")
    assert "Rework the checkout" in session.start()

    note = session.delegates("helper")

    assert "Keep commits small" in note
    assert "Rework the checkout" not in note
    assert session.delegates("helper") == ""
    assert session.delegates("another") == note
