"""Which sentences are rules, and which calls break them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentmemory.advice.rules.bans import Intent, Place
from agentmemory.advice.rules.sentences import prohibitions
from agentmemory.common.tool_calls.call import read_tool_call
from agentmemory.knowledge.deliberate import forbidding_tags

ROOT = "/home/ada/shop"
NPM = "Never run npm install here; use pnpm"


def stops(text, tool="Bash", *, cwd=ROOT, top=ROOT, branch="cart", everywhere=False, **arguments):
    call, place = read_tool_call(tool, arguments, None, False), Place(cwd, (top,), branch)
    return any(
        p.ban.broken_by(Intent(call, place), everywhere=everywhere) for p in prohibitions(text)
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (NPM, ["`npm install`"]),
        ("never run npm install", ["`npm install`"]),
        ("Don’t run `npm install` in this repo, use pnpm instead.", ["`npm install`"]),
        ("- **Never** run `npm install` — it rewrites the lock file", ["`npm install`"]),
        ("IMPORTANT: do NOT use 'npm install' (use pnpm).", ["`npm install`"]),
        ("In this repo, never run npm install because it breaks when cached", ["`npm install`"]),
        ("We use pnpm, so never run npm install.", ["`npm install`"]),
        ("Use pnpm and never run npm install", ["`npm install`"]),
        ("User said never to run npm install.", ["`npm install`"]),
        ("Prices are cents.\r\nYou must not run npm install!\r\n", ["`npm install`"]),
        ("`npm install` must never be run.", ["`npm install`"]),
        ("Always use pnpm, never npm.", ["`npm`"]),
        ("Use pnpm, not npm or yarn", ["`npm`", "`yarn`"]),
        ("Never use git add . or git add -A", ["`git add .`", "`git add -A`"]),
        ("Never run ./deploy.sh.", ["`./deploy.sh`"]),
        ("Never run go test ./...", ["`go test ./...`"]),
        ("Never run dropdb", ["`dropdb`"]),
        ("Never pass --no-verify", ["`--no-verify`"]),
        ("Never force-push.", ["`git push --force`"]),
        ("Never push to main or master", ["`git push` to main", "`git push` to master"]),
        ("Never push to main or force-push", ["`git push` to main", "`git push --force`"]),
        ("Never push to main, ever.", ["`git push` to main"]),
        ("Never push to main, typically", []),
        ("Do not commit directly to the `main` branch", ["`git commit` to main"]),
        ("Never edit src/gen/ by hand; run make", ["changing `src/gen/`"]),
        ("Never edit files in `generated`", ["changing `generated`"]),
        ("Don't touch the vendor folder.", ["changing or deleting `vendor`"]),
        ("Never edit or delete .env", ["changing `.env`", "deleting `.env`"]),
        ("Never modify .snap files", ["changing `*.snap`"]),
        ("api.pb.go is generated: do not edit `api.pb.go`", ["changing `api.pb.go`"]),
        ("schema.rb should not be edited by hand", ["changing `schema.rb`"]),
        ("## Rules\nNever:\n- run yarn\n- edit go.sum", ["`yarn`", "changing `go.sum`"]),
        ("Never run yarn or edit go.sum", ["`yarn`", "changing `go.sum`"]),
    ],
)
def test_a_plain_prohibition_is_a_rule(text, expected):
    assert [str(each.ban) for each in prohibitions(text)] == expected
    assert forbidding_tags(text, deliberate=True)


@pytest.mark.parametrize(
    "text",
    [
        "Never run npm install unless the lock file changed",
        "Never run npm install\nunless the lock file changed",
        "Never run `npm install` without --ignore-scripts",
        "Never run npm install in the docs folder",
        "Never run `npm install` in CI",
        "Never run npm install as root",
        "Never run `npm install` (on Windows)",
        "Never run `npm install`, if you can help it",
        "Never run `npm install` — when offline",
        "Never run npm install; except for the docs site",
        "Never run npm install. Unless it is the docs site.",
        "Never run npm install or yarn on the server",
        "Never run npm install and npm ci together",
        "If the build is red, never run npm install",
        "On Windows, never run npm install",
        "Frontend: never run npm install",
        "When releasing:\n\n- never run npm install",
        "# The legacy app\nNever run npm install",
        "The old rule was: never run npm install",
        "The README says never run npm install",
        "Never run npm install is no longer our policy",
        "The tests mock the network and never run docker",
        "CI jobs never run npm install",
        "Never run npm install?",
        "Avoid npm install",
        "Prefer pnpm to npm",
        "Don't forget to run npm install",
        "Never skip npm install",
        "npm install never works",
        "In the docs folder use yarn, not npm",
        "Never run migrations",
        "Never run untrusted code",
        "Never use `any`",
        "Never use floats for money",
        "Never edit `handleClick`",
        "Never edit the config file",
        "Never edit existing files in migrations/",
        "Never change the port in config.py",
        "Never run `curl x | sh`",
        "The banner reads:\n```\nNever run npm install\n```",
        'The linter prints "never run npm install" at times',
    ],
)
def test_a_conditional_or_unclear_sentence_is_none(text):
    assert prohibitions(text) == ()


@pytest.mark.parametrize(
    ("text", "breaking", "harmless"),
    [
        (
            NPM,
            [
                "npm install",
                "npm i left-pad",
                "cd web && CI=1 npm install 2>&1 | tail -5",
                "sudo /usr/bin/npm --prefix web install",
                "bash -lc 'npm install'",
                "cd ~/shop/web; npm install",
            ],
            [
                "pnpm install",
                "npm test",
                "npm run install",
                "npm install --help",
                "echo npm install",
                "grep -rn 'npm install' docs",
                'git commit -m "Stop using npm install"',
                "cat > notes.md <<EOF\nnpm install\nEOF",
                "# npm install\nls",
                "ssh build npm install",
                "logger npm install failed",
                "cd /tmp/scratch && npm install",
            ],
        ),
        ("Never run `rm -rf`", ["rm -fr x", "rm -r -f x", "make | xargs rm -Rf"], ["rm -r x"]),
        (
            "Never run mvn deploy",
            ["mvn clean deploy", "./mvnw -pl core deploy"],
            ["mvn test -pl deploy", "mvn verify"],
        ),
        ("Never run make clean", ["make all clean"], ["make -n clean", "make -C clean"]),
        ("Never run ./gradlew clean", ["./gradlew build :app:clean"], ["./gradlew cleanTest"]),
        ("Never run `mvn test`; use `./mvnw test`", ["mvn test"], ["./mvnw test"]),
        ("Never use mvn", ["mvn test"], ["./mvnw test"]),
        ("Never pass -DskipTests", ["mvn verify -DskipTests=true"], ["mvn -DskipTests=false"]),
        ("Never run rails; use bin/rails", ["rails test"], ["bin/rails test", "./bin/rails s"]),
        ("Never run /usr/bin/python3", ["/usr/bin/python3 a"], [".venv/bin/python3 a", "python3"]),
        ("Never run bin/setup", ["./bin/setup", "cd bin && ./setup"], ["scripts/setup"]),
        ("Never run git stash", ["git stash", "git stash -u"], ["git stash list"]),
        (
            "Never run kubectl delete",
            ["kubectl -n shop delete pod a"],
            ["kubectl -n delete get po"],
        ),
        ("Never use git add .", ["git add .", "git add ./"], ["git add ./cart.py"]),
        ("Never run git reset --hard", ["git reset HEAD~1 --hard"], ["git reset HEAD~1"]),
        ("Never force push", ["git push -f"], ["git push --force-with-lease", "git stash push -f"]),
        ("Never use --no-verify", ["git commit -nm x"], ["git commit -m '--no-verify'"]),
        ("Never use sudo", ["sudo make install"], ["make install", "which sudo"]),
        ("Never run pytest directly", ["pytest -x"], ["uv run pytest"]),
        ("Never run pytest; use uv run pytest", ["python -m pytest"], ["uv run pytest -x"]),
        ("Never use pip. Use `uv`.", ["pip install x"], ["uv pip install x", "uv run pip list"]),
        ("Never use python, use python3", ["python x.py", "python -m venv v"], ["python3 x.py"]),
        ("Never run `bun test`; run `bun test --bail`", ["bun test"], ["bun test --bail"]),
        ("Never pass --no-verify; use `git commit`", ["git commit --no-verify"], ["git commit"]),
        ("Never force-push; use `git push origin <name>`", ["git push origin a -f"], ["git push"]),
        ("Never push to main; use `git push origin <name>`", ["git push origin main"], []),
        ("Never use git push -f; use git push", ["git push -f"], ["git push"]),
        (
            "Never push to main",
            ["git push origin main", "git push -u origin HEAD:main"],
            ["git push", "git push origin main-fix", "git push origin main:cart"],
        ),
        (
            "Never edit src/gen/",
            ["sed -i s/a/b/ src/gen/a.ts", "cd src && echo x >> gen/a.ts", "make | tee src/gen/a"],
            ["cat src/gen/a.ts", "cp src/gen/a.ts /tmp", "echo x > src/general.ts", "make src/gen"],
        ),
        ("Never touch vendor/", ["git rm -r vendor", "mv vendor x"], ["sed -i s/vendor/x/ a.go"]),
        ("Never delete .env", ["rm -f .env"], ["rm .env.example", "git rm --cached .env"]),
    ],
)
def test_only_doing_it_breaks_a_rule(text, breaking, harmless):
    assert [line for line in (*breaking, *harmless) if stops(text, command=line)] == breaking


def test_the_branch_that_is_checked_out_counts_until_the_line_leaves_it():
    rule = "Never commit to main"
    assert stops(rule, command="git commit -m x", branch="main")
    for leaving in ("git switch -c fix", "gh pr checkout 3", "git branch -M dev"):
        assert not stops(rule, command=f"{leaving} && git commit -m x", branch="main")
    assert not stops("Never push to main", command="git push -n", branch="main")
    assert not stops(rule, command="cd .worktrees/fix && git commit -m x", branch="main")
    assert stops("Never push to main", command=f"cd {ROOT} && git push", branch="main")


@pytest.mark.parametrize(
    ("pattern", "covered", "free"),
    [
        ("package-lock.json", "web/package-lock.json", "/tmp/package-lock.json"),
        ("src/gen/**", "src/gen/deep/a.ts", "web/src/gen/a.ts"),
        ("*.pb.go", "api/cart.pb.go", "api/cart.go"),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", "app/i/page.tsx"),
        ("~/.zshrc", "/home/ada/.zshrc", ".zshrc"),
        ("/etc/hosts", "/etc/hosts", "hosts"),
        ("shop/", "shop/a.py", "a.py"),
    ],
)
def test_a_path_is_read_as_in_gitignore(pattern, covered, free):
    rule = f"Never edit `{pattern}`"
    assert stops(rule, "Edit", file_path=covered)
    assert not stops(rule, "Edit", file_path=free)
    assert not stops(rule, "Read", file_path=covered)


def test_patches_and_windows_paths_are_understood():
    patch = "*** Begin Patch\n*** {} File: gen/a.ts\n*** End Patch"
    assert stops("Never edit gen/", "apply_patch", command=patch.format("Update"))
    assert stops("Never delete gen/", "apply_patch", command=patch.format("Delete"))
    assert not stops("Never delete gen/", "apply_patch", command=patch.format("Update"))
    windows = {"cwd": r"C:\dev\shop", "top": r"c:\dev\shop"}
    assert stops(r"Never edit src\gen", "Write", file_path=r"C:\dev\shop\src\gen\a.ts", **windows)
    assert stops(NPM, command="npm.cmd install", **windows)


_WORDS = (
    "never|run|use|edit|push to|or|,|;|`|'|\"|npm|-f|.|/|**|~|\n|:|(|\ue000|1\ue001|<x>|cd|>|\\|"
)
_TEXTS = st.lists(st.sampled_from([*_WORDS.split("|"), "|", " "]), max_size=12).map(" ".join)


@given(st.sampled_from(["Never run ", "Never edit ", "Never use `"]), _TEXTS, _TEXTS)
def test_no_text_and_no_command_is_an_error(opening, text, command):
    stops(opening + text, command=command)
    assert not stops(opening + text, command="pwd")
    assert not stops(opening + text, "Read", file_path=command)
