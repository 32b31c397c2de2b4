import subprocess
import sys

DECLARED_BY_UNLISTED_MODULES = """
import importlib, pkgutil
import agentmemory
from agentmemory.core import extension_points as points
from agentmemory.core.jobs import JOBS
from agentmemory.core.operations import OPERATIONS
from agentmemory.core.workspace import SERVICES
from agentmemory.server.features import load_features
from agentmemory.store.record import KINDS

def declared():
    callbacks = [each for each in vars(points).values() if isinstance(each, points.Callbacks)]
    tables = (OPERATIONS, JOBS, SERVICES, KINDS, points.CONTEXT_SECTIONS, points.HEALTH_SECTIONS)
    return {entry for table in (*tables, *callbacks) for entry in table}

load_features()
listed = declared()
for module in pkgutil.walk_packages(agentmemory.__path__, "agentmemory."):
    if "gunicorn" not in module.name:  # Not on Windows.
        importlib.import_module(module.name)
print(*declared() - listed)
"""


def test_every_module_that_declares_something_is_loaded():
    output = subprocess.check_output([sys.executable, "-c", DECLARED_BY_UNLISTED_MODULES])
    assert output.decode().strip() == "", "list its module in server/features.py"
