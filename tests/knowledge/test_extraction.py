import pytest

from agentmemory.knowledge.extraction.storing import read_whole

NEWS = "Simon Kim is the CEO of Hashed in Seoul."


def names(text):
    return {each.name: each.type for each in read_whole(text).named}


def claims(text):
    return [each.statement for each in read_whole(text).claims]


@pytest.mark.parametrize(
    ("text", "person", "company", "place"),
    [
        (NEWS, "Simon Kim", "Hashed", "Seoul"),
        ("김서준은 해시드의 대표이며 서울에 산다.", "김서준", "해시드", "서울"),
        ("马化腾是腾讯的首席执行官，住在深圳。", "马化腾", "腾讯", "深圳"),
        ("山田太郎さんはメルカリのCEOです。東京で会いました。", "山田太郎", "メルカリ", "東京"),
    ],
)
def test_names_and_a_role_in_each_language(text, person, company, place):
    assert names(text) == {person: "person", company: "organization", place: "place"}
    assert f"{company} CEO {person}" in claims(text)


@pytest.mark.parametrize(
    "text",
    [
        "TypeError: Cannot Read Property. Connection Refused said Null Pointer Exception.",
        "The Load Balancer works at Layer Seven, and React Router lives in Redis.",
        "Jenkins said the build passed. Ruby On Rails and Max Retries are in Dark Mode.",
        "Call `Alice.run()` in src/Berlin/main.py, see https://x.test/Paris or Google_Id.",
        "```\nAlice Smith = London\n```",
        "이번에 정부의 대표가 고객님께 안내를 했다. 이미지 최적화와 서비스 안정성이 문제다.",
        "고정은 끝났다.",
        "马上检查高性能程序，任务已经完成都没问题。方法是周一发布。",
        "皆さん、お客さんの問題を確認して、森林の中の高速道路を走った。",
    ],
)
def test_ordinary_words_code_and_errors_are_no_names(text):
    assert names(text) == {}


@pytest.mark.parametrize(
    "text",
    [
        "Simon Kim was the CEO of Hashed.",
        "If Simon Kim is the CEO of Hashed, write to him.",
        "It is not true that Simon Kim works at Google.",
        "Simon Kim is the CEO of Hashed?",
        "马化腾不是腾讯的首席执行官。",
        "山田太郎さんはメルカリのCEOでした。",
    ],
)
def test_what_is_asked_denied_or_past_is_no_fact(text):
    assert claims(text) == []


def test_figures_with_their_dates():
    text = (
        "It raised $5.2M on March 3, 2026, grew 85% and has 1,200 users. 2026년 4월에 30억 원. "
        "Port 8080, v1.2.3, 2026-13-45 and #12 are none. 売上は１２０億円。"
    )
    assert [(each.type, each.text, each.date) for each in read_whole(text).figures] == [
        ("money", "$5.2M", None),
        ("date", "March 3, 2026", "2026-03-03"),
        ("percent", "85%", None),
        ("quantity", "1,200 users", None),
        ("date", "2026년 4월", "2026-04"),
        ("money", "30억 원", None),
        ("money", "120億円", None),
    ]


def test_a_dry_run_reports_the_same_and_stores_nothing(api):
    text = f"# Hashed\r\n{NEWS} He joined\r\nin 2018. Nothing else.\r\n\r\n- Revenue grew 85%."
    dry = api.post("/extract", text=text, dryRun=True)
    assert api.get("/memories")["total"] == 0
    real = api.tool("memory_extract", text=text, source="news", project="shop")
    assert all(dry[part] == real[part] for part in ("entities", "facts", "figures", "skipped"))
    kept = [f"{NEWS} He joined in 2018.", "Revenue grew 85%."]
    assert [each["content"] for each in real["memories"]] == kept
    assert "Simon" not in api.post("/context", project="shop")["context"]
    api.post("/extract", text=text, project="shop")
    assert api.get("/memories")["total"] == 2
    [figure] = api.get("/figures", entity="hashed")["figures"]
    assert (figure["date"], figure["source"]) == ("2018", "news")
    api.post("/extract", text="x" * 100_001, expect=400)


def test_a_conflict_waits_in_review_and_its_verdict_reaches_the_brief(api):
    def chiefs():
        stated = api.get("/brief", entity="Hashed")["stated"]
        return {each["object"] for each in stated if each["predicate"] == "CEO"}

    api.post("/extract", text=NEWS)
    api.advance(days=1)
    assert not api.post("/extract", text="Maria Lopez is the CTO of Hashed.")["conflicts"]
    [conflict] = api.post("/extract", text="Hashed's CEO is Anna Novak.")["conflicts"]
    [listed] = api.get("/review")["conflicts"]
    assert listed["reason"] == conflict["reason"] == "Hashed, CEO: Simon Kim or Anna Novak."
    assert chiefs() == {"Simon Kim", "Anna Novak"}
    api.post("/conflicts/resolve", ids=conflict["ids"], strategy="newest")
    api.post("/extract", text=NEWS)
    assert (chiefs(), api.get("/review")["conflicts"]) == ({"Anna Novak"}, [])
    api.post("/evolve", memoryId=conflict["ids"][1], newContent="Hashed's CEO is Omar Khan.")
    assert chiefs() == {"Omar Khan"}


def test_forgetting_the_sentence_forgets_its_names(api):
    [memory] = api.post("/extract", text=NEWS)["memories"]
    assert api.get("/graph/stats")["nodesByType"] == {"person": 1, "organization": 1, "place": 1}
    api.post("/forget", ids=[memory["id"]])
    assert "Simon" not in str(api.get("/export"))


def test_notes_are_read_and_tool_output_is_not(api, cli):
    api.run_command("cat news.txt", NEWS)
    api.run_jobs()
    assert api.get("/graph/stats")["totalNodes"] == 0
    cli("inbox", "add", "-", stdin=NEWS.encode("utf-16"))
    assert "Filed as the memory" in cli("cognify", "--apply")
    assert "Hashed, CEO: Simon Kim" in cli("brief", "Simon Kim")
    assert "Hashed (organization)" in cli("extract", "Hashed grew 40%.")
    assert "40%" in cli("figures", "Hashed")
