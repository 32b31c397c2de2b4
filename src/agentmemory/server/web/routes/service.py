"""The liveness probe and the API's description of itself."""

from flask import Blueprint, Response

from agentmemory.core.operations import Reply
from agentmemory.server.health import liveness
from agentmemory.server.web.access import public, tenants
from agentmemory.server.web.messages import respond
from agentmemory.server.web.openapi import openapi_document

blueprint = Blueprint("service", __name__, url_prefix="/agentmemory")


@blueprint.get("/livez")
@public
def livez() -> Response:
    return respond(Reply(liveness(tenants().settings.port)))


@blueprint.get("/openapi.json")
def openapi() -> Response:
    return respond(Reply(openapi_document()))
