"""Whatever a release accepted is still accepted."""

import json
import subprocess
import sys

import pytest

from tests.promises.interface import describe_interface
from tests.promises.record import RELEASED

LOWER_LIMITS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
UPPER_LIMITS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")
LIMITS = (*LOWER_LIMITS, *UPPER_LIMITS, "enum", "pattern")


def refusals(then, now, where=""):
    """Name each thing that `then` accepted and `now` does not."""
    if not isinstance(then, dict):
        return [] if now == then else [f"{where} was {then}, and is {now}"]
    found = []
    if not where.endswith((".properties", ".spellings", ".parameters")):  # Their keys are names.
        found += [f"{where} has a new {key}" for key in LIMITS if key in now and key not in then]
        found += [
            f"{where}.{key} is stricter"
            for key in then.keys() & now.keys()
            if is_stricter(key, then[key], now[key])
        ]
        then = {key: value for key, value in then.items() if key not in (*LIMITS, "required")}
    for key, value in then.items():
        found += refusals(value, now[key], f"{where}.{key}") if key in now else [f"{where}.{key}"]
    return found


def is_stricter(key, then, now):
    if key == "required":
        return not set(now) <= set(then)
    if key == "enum":
        return not set(now) >= set(then)
    if key == "pattern":
        return now != then
    return (key in LOWER_LIMITS and now > then) or (key in UPPER_LIMITS and now < then)


@pytest.mark.parametrize(
    "file", sorted(RELEASED.glob("*/interface.json")), ids=lambda f: f.parent.name
)
def test_every_route_field_tool_command_flag_and_setting_is_still_accepted(
    file, make_api, tmp_path_factory
):
    now = describe_interface(lambda **given: make_api(tmp_path_factory.mktemp("home"), **given))
    assert refusals(json.loads(file.read_text()), json.loads(json.dumps(now))) == []


FIELD = {"type": "string", "maxLength": 9, "enum": ["a", "b"]}


@pytest.mark.parametrize(
    ("now", "breaks"),
    [
        ({"properties": {"x": FIELD, "new": FIELD}, "required": []}, False),
        ({"properties": {"x": {"type": "string"}}, "required": []}, False),
        ({"properties": {}, "required": []}, True),
        ({"properties": {"x": FIELD}, "required": ["x"]}, True),
        ({"properties": {"x": FIELD | {"type": "integer"}}, "required": []}, True),
        ({"properties": {"x": FIELD | {"maxLength": 8}}, "required": []}, True),
        ({"properties": {"x": FIELD | {"minLength": 1}}, "required": []}, True),
        ({"properties": {"x": FIELD | {"enum": ["a"]}}, "required": []}, True),
    ],
)
def test_the_comparison_tells_a_break_from_an_addition(now, breaks):
    assert bool(refusals({"properties": {"x": FIELD}, "required": []}, now)) == breaks


@pytest.mark.parametrize(
    ("module", "argument", "printed"),
    [
        ("agentmemory.agents.hook", "--help", "agentmemory-hook"),
        ("agentmemory.cli.main", "--help", "Usage"),
    ],
)
def test_the_scripts_of_an_earlier_install_still_start(module, argument, printed, tmp_path):
    """Agents' settings name these scripts, and `git pull` does not write them again."""
    script = tmp_path / "script.py"
    script.write_text(f"import sys\nfrom {module} import main\nsys.exit(main())\n")
    result = subprocess.run([sys.executable, script, argument], capture_output=True, text=True)
    assert result.returncode == 0
    assert printed in result.stdout + result.stderr
