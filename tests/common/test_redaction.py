import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentmemory.common.redaction import PRIVATE, SECRET, may_hold_secret, redact, redact_json
from benchmarks.redaction_cases import cases, shows

FAKE = "fake0123456789abcdefFAKE"
RANDOM = "Zq8fK2mXv9Lp4Rt7Wn3Yb6Hd"
SECRETS = [
    ("export API_TOKEN={}", "fake0123456789abcdef"),
    ("api_key: {}", FAKE),
    ("API key: {}", FAKE),
    ('{{"clientSecret": "{}"}}', FAKE),
    ('{{\\"token\\": \\"{}\\"}}', FAKE),
    ('env["AUTH_TOKEN"] = "{}"', FAKE),
    ("SECRET_KEY_BASE={}", FAKE),
    ("token={}", "abcdefghijklmnopqrstuvwxyz"),
    ("aws_secret_access_key = {}", "fAke/K7MDENG+bPxRfiCYFAKEKEY0000"),
    ("DB_PASSWORD={}", "swordfish"),
    ("password: {}", "hunter2"),
    ('password = "{}"', "correct horse battery"),
    ("psql --password {} db", "swordfish"),
    ('auth="user=me password={} x"', "hunter22"),
    ("Authorization: Bearer {}", FAKE),
    ("Authorization: Basic {}", "ZmFrZTpmYWtl"),
    ("postgres://app:{}@db/shop", "s3cr@t"),
    ("curl -s -u me:{} localhost", "swordfish"),
    ("{}", "eyJhbGciOiJub25lIn0.eyJzdWIiOiJmYWtlIn0.c2lnbmF0dXJl"),
    ("first\\n{}", "sk-ant-api03-" + FAKE),
    ("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", "MIIfake"),
    ("{}", "AKIA" + "FAKE" * 4),
    (f"token={RANDOM * 9}{{}} end", "tail0fTheKey"),
    ("POSTGRES_PASSWORD: {}", "supersecretpassword"),
    ("spring.datasource.password={}", "MySecretPass"),
    *[
        (template, RANDOM)
        for template in (
            *("\x1b[32mghp_{}\x1b[0m", "\x1b[01;31m\x1b[KAPI_KEY\x1b[m\x1b[K={}"),
            *(
                "password: \\u001b[1m{}",
                "OPENAI_KEY={}",
                "APP_KEY=base64:{}=",
                "a=b;AccountKey={}==;",
            ),
            *("client-key-data: {}", 'api_key: str = "{}"', "**Password:** {}", "**API key**: {}"),
            *("DB_PASSWORD=Xy7;{}", "PASS={}", "pass: '{}'", "Uid=sa;Pwd={};", "ENV API_KEY {}"),
            *("define('DB_PASSWORD', '{}');", "WITH PASSWORD '{}';", "<password>{}</password>"),
            *("the api key is {}", "- name: DB_PASSWORD\n  value: {}", 'API_KEYS=["{}"]'),
            *("mysql -u root -p{} db", "sshpass -p {} ssh", "docker login -u me -p {}"),
            *("Cookie: id={}", "https://{}@example.org/a", "https://example.org/a?v=1&sig={}"),
        )
    ],
    *[
        ("use {} here", prefix + FAKE)
        for prefix in ("sk-", "pk-", "rk-", "ak-", "ghp_", "ghu_", "ghs_", "github_pat_", "xoxb-")
    ],
    *[
        ("({})", prefix + FAKE)
        for prefix in ("AIza", "npm_", "glpat-", "dop_v1_", "hf_", "sk_live_")
    ],
]
ORDINARY = [
    "commit 3f786850e387550fdab836ed7e6dc881de23001b",
    "id 550e8400-e29b-41d4-a716-446655440000",
    "token = request.headers.get('Authorization')",
    "api_key = os.environ['OPENAI_API_KEY']",
    "self.access_token = response_payload.access_token_value",
    "const authToken = currentUserAuthenticationToken;",
    "secret = base64.b64decode(raw)",
    "max_tokens=4096",
    "password: string",
    "def login(user, password=None):",
    "export API_TOKEN=$DEPLOY_TOKEN_FOR_PRODUCTION",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    'tokenizer = "sentence-transformers/all-MiniLM-L6-v2"',
    "TOKEN_URL=https://login.example.org/oauth2/token",
    "author: someone-with-a-long-name-2024",
    "JWT auth uses jose middleware in src/middleware/auth.ts",
    "auth: src/middleware/auth2/handlers.ts",
    "task-runner-configuration-for-deploys and sk-learn-pipeline-examples",
    "npm_config_registry_for_this_package",
    "the bearer of bad news; Bearer authentication",
    "http://localhost:3111/path@2x.png",
    '"next-auth": "5.0.0-beta.25"',
    "private_key: ed25519.Ed25519PrivateKey,",
    '{"scope": OAUTH_SCOPES, "code_challenge_method": 1}',
    "Auth: JWT/RS256 via jose",
    "Bearer authentication/authorization is used",
    "http://localhost:3000?email=a@example.org",
    "PASSWORD_RESET_TIMEOUT=3600",
    "--- PASS: TestRounding2024 (0.00s)",
    "PWD=/home/me/Code2",
    'cache_key = "3f786850e387550fdab836ed7e6dc881de23001b"',
    'keys = ["DB_PASSWORD", "DB_HOST"]',
    "Wrap notes in <private> tags. Deploys need the VPN.",
    'if pem.startswith("-----BEGIN PRIVATE KEY-----"): load(pem)',
    "\x1b[32mtoken refreshed\x1b[0m",
    "if token == expected_value_from_2024:",
]


@pytest.mark.parametrize(("template", "secret"), SECRETS)
def test_a_secret_is_masked(template, secret):
    redacted = redact(template.format(secret))
    assert secret not in redacted
    assert SECRET in redacted


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_survives(text):
    assert redact(text) == text


def test_only_the_value_is_masked():
    assert redact(f"export API_TOKEN={FAKE} && make") == f"export API_TOKEN={SECRET} && make"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a <private>x\ny</private> b", f"a {PRIVATE} b"),
        ("<PRIVATE>x <private>y</private> z</PRIVATE>!", f"{PRIVATE}!"),
        ("a <private>cut short", f"a {PRIVATE}"),
        ("a </private> b", "a </private> b"),
    ],
)
def test_private_spans(text, expected):
    assert redact(text) == expected


def test_json_is_redacted_in_keys_and_under_secret_names():
    value = {"env": [{"password": "swordfish", f"ghp_{FAKE}": 1}], "tokens_used": "12", "n": None}
    assert redact_json(value) == {
        "env": [{"password": SECRET, SECRET: 1}],
        "tokens_used": "12",
        "n": None,
    }


@pytest.mark.parametrize(
    "value",
    [
        {"apiKeys": [RANDOM]},
        {"name": "DB_PASSWORD", "value": RANDOM},
        ["psql", "--password", RANDOM],
        {"password": 87654321},
    ],
)
def test_secrets_in_lists_pairs_and_numbers(value):
    assert SECRET in str(redact_json(value))


def as_output(given):
    return redact_json({"tool_output": given})["tool_output"]


def test_secrets_in_the_formats_of_real_tools_are_masked():
    found = list(cases("secrets.txt"))
    assert len(found) > 1000
    assert [case.name for case in found if shows(case.secret, as_output(case.given))] == []
    assert [case.name for case in found if not may_hold_secret(json.dumps(case.given))] == []


def test_what_only_resembles_them_survives():
    found = list(cases("ordinary.txt"))
    assert len(found) > 100
    assert [case.name for case in found if as_output(case.given) != case.given] == []


def test_the_lines_of_a_patch_keep_their_number():
    lines = [" kept", "+a <private>b", "+c", "+d</private> e", " kept"]
    assert as_output({"structuredPatch": [{"lines": lines}]}) == {
        "structuredPatch": [{"lines": [" kept", f"+a {PRIVATE}", PRIVATE, f"{PRIVATE} e", " kept"]}]
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "\x1b[1mpassword\x1b[0m: \x1b[31mZq81xkPw\x1b[0m",
            "\x1b[1mpassword\x1b[0m: \x1b[31m%s\x1b[0m",
        ),
        ('"a\\npassword: bluetigerlamp\\nb"', '"a\\npassword: %s\\nb"'),
        ("  9→password:\n 10→  Zq81xkPw\n 11→port: 1", "  9→password:\n 10→  %s\n 11→port: 1"),
        ("Cookie: theme=dark; sid=Zq81xkPw; a=1", "Cookie: theme=dark; sid=%s; a=1"),
        ("password: p@ss(w0rd);x\nport: 1", "password: %s\nport: 1"),
        ("password: correct horse battery\nport: 1", "password: %s\nport: 1"),
        ("user=a&password=Zq81xkPw&next=b", "user=a&password=%s&next=b"),
    ],
)
def test_what_surrounds_a_secret_stays(text, expected):
    assert redact(text) == expected % SECRET


def test_our_own_ids_and_project_names_stay():
    name = "sk-" + FAKE
    ours = {"id": name, "project": name, "sessionIds": [name], "cwd": f"/code/{name}"}
    ours["eventKeys"] = ["9f3c1e7ab04d58c2"]
    assert redact_json(ours) == ours
    assert redact_json({"events": [ours]}) == {"events": [ours]}
    assert name not in str(redact_json({"data": ours, "toolOutput": [ours], "content": name}))
    assert FAKE not in str(redact_json({"project": f"https://ana:{FAKE}@example.org/shop"}))


filled = [template.format(secret) for template, secret in SECRETS]
mixed_text = st.lists(st.sampled_from(filled + ORDINARY) | st.text(), max_size=6).map("\n".join)


@given(mixed_text)
def test_redacting_twice_changes_nothing_more(text):
    assert redact(redact(text)) == redact(text)


@given(mixed_text, st.sampled_from(SECRETS), mixed_text)
def test_a_secret_is_masked_whatever_surrounds_it(before, case, after):
    template, secret = case
    text = f"{before}\n{template.format(secret)}\n{after}"
    assert secret not in redact(text)
    assert may_hold_secret(json.dumps(text, ensure_ascii=False))


PIECES = (
    *("password", "DB_PASSWORD", "token", "api_key", "key", "auth", "name", "value", "data"),
    *("kind: Secret", "Cookie: ", "Authorization: ", "mysql -p", "--password", "a://", "@", "/"),
    *("<private>", "</private>", "insert into t (password) values ", "\x1b[1m", "  7→", "İ", "ß"),
    *("Zq81xkPw", "bluetigerlamp", RANDOM, "ghp_" + RANDOM, SECRET, "\\n", '\\"', "\\u00e9"),
    *": =,;|<>(){}[]'\"`-+#\\\t\r\n\n",
)
jumbled_text = st.lists(st.sampled_from(PIECES), max_size=24).map("".join)
jumbled_json = st.recursive(
    jumbled_text | st.none() | st.booleans() | st.integers(),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(PIECES), inner, max_size=4)
    ),
    max_leaves=8,
)


@settings(max_examples=400)
@given(jumbled_text)
def test_masking_only_replaces_parts_of_the_text(text):
    redacted = redact(text)
    position = 0
    for part in redacted.replace(SECRET, PRIVATE).split(PRIVATE):
        position = text.index(part, position) + len(part)
    assert redact(redacted) == redacted


@settings(max_examples=200)
@given(jumbled_json)
def test_the_quick_test_never_passes_json_that_holds_a_secret(value):
    if redact_json(value) != value:
        assert may_hold_secret(json.dumps(value, ensure_ascii=False))
