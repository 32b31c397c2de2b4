import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentmemory.common.redaction import PRIVATE, SECRET, may_hold_secret, redact, redact_json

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
