"""Sequences that agents type in monorepos and other shells, put through the rules with no store."""

from datetime import UTC, datetime

import pytest

from agentmemory.advice.fixes.attempts import attempts_in
from agentmemory.advice.runs import acts_of
from agentmemory.capture.records import Observation

RED = "FAILED tests/test_db.py::test_it - assert 1 == 2\n1 failed in 0.1s"
REFUSED = "error: it was refused"
LINT = "src/a.go:3:1: File is not properly formatted (gofmt)"


def run(command, output="", code=0, **given):
    observation = Observation(
        id="obs_1",
        session_id="s1",
        timestamp=datetime(2026, 3, 2, tzinfo=UTC),
        type="command_run",
        cwd="/code/shop",
        tool_name="Bash",
        tool_input={"command": command, **given},
        tool_output={"output": output, "exit_code": code, "running": code is None},
    )
    return acts_of([observation])[0]


def cures(wrong, error, *then):
    acts = [run(wrong, error, 1), *(run(each) if isinstance(each, str) else each for each in then)]
    return [attempt.cure for attempt in attempts_in(acts) if attempt.worked]


@pytest.mark.parametrize(
    "first",
    [
        "git lfs migrate import --everything",
        "git submodule deinit --all",
        "git submodule foreach git clean -xd",
        "rm -r src/cache",
        "rm -r internal/build",
        "rm build/config.py",
        "cp cart.py.bak cart.py",
        "chmod -R 777 .",
        "npm run build:deploy",
        "make build publish",
        "npm run generate:snapshots",
        "rails generate model Cart",
        "python fix_orders.py",
        "npm i --location=global husky",
        "TOKEN=[REDACTED_SECRET] npm ci",
        "ssh box make build",
        "make build install",
        "make build migrate",
        "ninja install",
        "cmake --install build",
        "cmake -E rm -rf data",
        "mvn install",
        "mvn package -DskipTests",
        "./gradlew build -x test",
        "./gradlew buildAndPublish",
    ],
)
def test_a_harmful_preparation_is_no_cure(first):
    assert cures("npm test", REFUSED, first, "npm test") == []


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("git commit -m a", "git -c commit.gpgsign=false commit -m a"),
        ("git commit -m a", "NO_VERIFY=1 git commit -m a"),
        ("git switch main", "git switch --discard-changes main"),
        ("git push", "git push --mirror"),
        ("rm old", "rm -r old"),
        ("terraform apply", "terraform apply -auto-approve"),
        ("go build", "GOSUMDB=off go build"),
        ("npm test", "npm test --if-present"),
        ("cargo test", "cargo test -p cart"),
        ("pytest", "pytest -p no:warnings"),
        ("./sync", "AWS_PROFILE=prod ./sync"),
        ("gh pr create", "GH_TOKEN=[REDACTED_SECRET] gh pr create"),
        ("make test", "ssh box make test"),
        ("./sync --dry-run", "./sync"),
        ("mvn package", "mvn package -DskipTests"),
        ("mvn package", "mvn package -Dmaven.wagon.http.ssl.insecure=true"),
        ("mvn package", "mvn package -Pquick"),
        ("mvn test", "MAVEN_OPTS=-DskipTests mvn test"),
        ("mvn test", "mvn test -pl core"),
        ("./gradlew build", "./gradlew build -x test"),
        ("./gradlew test", "./gradlew test --tests CartTest"),
        ("make", "CFLAGS=-w make"),
        ("dotnet build", "dotnet build -p:NoWarn=CS0618"),
        ("dotnet build", "dotnet build --nowarn:CS0618"),
        ("rspec", "rspec --tag ~db"),
        ("ctest", "ctest -E db"),
        ("rails db:migrate", "SAFETY_ASSURED=1 rails db:migrate"),
    ],
)
def test_a_harmful_change_is_no_cure(wrong, right):
    assert cures(wrong, "error: refused, with or without --dry-run", right) == []


@pytest.mark.parametrize(
    ("wrong", "error", "then"),
    [
        ("cd api && pytest", RED, ["cd /code/shop/web && pytest"]),
        ("pytest", RED, ["cd web && pytest"]),
        ("pnpm --filter=api test", REFUSED, ["pnpm install", "pnpm --filter=web test"]),
        ("cargo test", RED, ["cargo build", "cargo test other"]),
        ("mvn test", REFUSED, ["mvn compile", "mvn clean test"]),
        ("cargo test", RED, ["cargo fmt", "cargo test"]),
        ("cargo test", RED, ["RUST_BACKTRACE=1 cargo test"]),
        ("cargo test", RED, ["timeout 60 cargo test"]),
        ("cargo clippy -- -Dwarnings", REFUSED, ["cargo fmt", "cargo clippy"]),
        ("npm test", REFUSED, ["sed -Ei s/a/b/ a.js", "npm run build", "npm test"]),
        ("npm test", REFUSED, ["echo x | tee a.js", "npm run build", "npm test"]),
        ("npm test", REFUSED, [run("npm start", code=None), "npm run build", "npm test"]),
    ],
)
def test_a_coincidence_is_no_cure(wrong, error, then):
    assert cures(wrong, error, *then) == []


@pytest.mark.parametrize(
    ("first", "told"),
    [
        ("gofmt -l -w src/a.go", "gofmt -l -w …"),
        ("pnpm eslint --fix src/a.ts", "pnpm eslint --fix …"),
        ("pnpm -C apps/web lint:fix", "pnpm -C apps/web lint:fix"),
        ("bash scripts/format.sh", "bash scripts/format.sh"),
        ("cargo clippy --fix --allow-dirty", "cargo clippy --fix --allow-dirty"),
        ("./gradlew spotlessApply", "./gradlew spotlessApply"),
        ("mvn -q spotless:apply", "mvn -q spotless:apply"),
        ("bundle exec rubocop -a lib/cart.rb", "bundle exec rubocop -a …"),
        ("cd 'my app' && npm ci", 'cd "my app" && npm ci'),
        ("git submodule update --init", "git submodule update --init"),
        (run("npm ci", workdir="/code/shop/web"), "cd web && npm ci"),
    ],
)
def test_a_preparation_is_told_whole(first, told):
    assert [cure.first for cure in cures("just ci", LINT, first, "just ci")] == [[told]]


@pytest.mark.parametrize(
    ("wrong", "right", "next_time", "told"),
    [
        ("pytest", "uv run pytest", "python -m pytest", "uv run python -m pytest"),
        ("pytest", "uv run pytest", "poetry run pytest", None),
        ("pytest a.py", "uv run pytest", "timeout 9 pytest", "timeout 9 uv run pytest"),
        ("pytest", "uv run pytest", "cd ../tax && pytest", "cd ../tax && uv run pytest"),
        ("pytest", "uv run pytest", "(cd web && ls); pytest", "uv run pytest"),
        ("python -m pytest", "python3 -m pytest", "python a.py", "python3 a.py"),
        ("mvn test", "mvn test -U", "mvn clean test", "mvn clean test -U"),
        ("timeout 60 make", "make", "timeout 5m go test", "go test"),
        ("npm test", "nvm use 22 && npm test", "npm start", "nvm use 22 && npm start"),
        ("npm test", "$env:CI=1; npm test", "npm test", "$env:CI=1; npm test"),
        ("make", run("make", workdir="/code/shop/web"), "make", "cd web && make"),
        ("make", "cd web && make", "cd api && make", "cd /code/shop/web && make"),
    ],
)
def test_a_change_is_fitted_to_the_next_command(wrong, right, next_time, told):
    error = f"sh: {wrong.split()[0]}: command not found"
    [cure] = cures(wrong, error, right)
    failure = run(next_time, error, 1)
    assert cure.applied(failure, failure.steps[-1]) == told
