"""The dashboard. The page is an empty shell that asks the API for everything it shows."""

from urllib.parse import urlencode

from flask import Blueprint, Response, request

from agentmemory.server.web.access import public, tenants
from agentmemory.server.web.viewer_page import build_page

blueprint = Blueprint("viewer", __name__)


@blueprint.get("/")
@public
def root() -> Response:
    query = urlencode(list(request.args.items(multi=True)))
    # Relative, so that it holds behind a proxy that adds a path.
    return Response(status=302, headers={"Location": f"viewer?{query}".rstrip("?")})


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
