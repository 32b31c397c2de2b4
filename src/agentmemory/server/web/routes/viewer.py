"""The dashboard. The page is an empty shell that asks the API for everything it shows."""

import shlex
import shutil
import subprocess
from urllib.parse import urlencode

from flask import Blueprint, Response, request

from agentmemory.agents.setup.programs import Programs
from agentmemory.core.context import HOOK_OUTPUT_LIMIT
from agentmemory.core.operations import Reply, ok
from agentmemory.server.web.access import caller, public, tenants
from agentmemory.server.web.messages import respond
from agentmemory.server.web.viewer_page import build_page

blueprint = Blueprint("viewer", __name__)


@blueprint.get("/")
@public
def root() -> Response:
    query = urlencode(list(request.args.items(multi=True)))
    # Relative, so that it holds behind a proxy that adds a path.
    return Response(status=302, headers={"Location": f"viewer?{query}".rstrip("?")})


@blueprint.get("/agentmemory/viewer/about")
def about() -> Response:
    """What the page has to say before anyone types: whose memory it is, and what is switched on."""
    settings, who = tenants().settings, caller()
    body = ok(
        tenant=who.tenant,
        holder=who.author,
        readOnly=who.read_only,
        command=_command() if who.admin else "agentmemory",
        injectsContext=settings.inject_context,
        contextLimit=HOOK_OUTPUT_LIMIT,
    )
    return respond(Reply(body))


def _command() -> str:
    """How to run this installation from any terminal: `start.sh` puts nothing on the PATH."""
    programs = Programs.of_this_installation()
    if programs.cli == (shutil.which("agentmemory"),):  # As in the image, whose paths are its own.
        return "agentmemory"
    if programs.windows:
        return subprocess.list2cmdline(programs.cli)
    variables = (f"{name}={shlex.quote(value)}" for name, value in programs.variables.items())
    return " ".join([*variables, shlex.join(programs.cli)])


@blueprint.get("/viewer")
@blueprint.get("/agentmemory/viewer")
@public
def viewer() -> Response:
    page = build_page()
    ancestors = "https://huggingface.co" if tenants().settings.space_host else "'none'"
    policy = (
        "default-src 'none'",
        f"script-src {page.script_hash}",
        f"style-src {page.style_hash}",
        "connect-src 'self'",
        "img-src data:",
        "base-uri 'none'",
        "form-action 'none'",
        # The browser then refuses to parse any string as markup, whatever a view tries.
        "require-trusted-types-for 'script'",
        "trusted-types 'none'",
        f"frame-ancestors {ancestors}",
    )
    headers = {"Content-Security-Policy": "; ".join(policy), "Referrer-Policy": "same-origin"}
    return Response(page.html, headers=headers, mimetype="text/html")
