"""The liveness probe and the API's description of itself."""

from flask import Blueprint, Response

from agentmemory.core.health import liveness
from agentmemory.core.operations import Reply
from agentmemory.web.access import public, tenants
from agentmemory.web.messages import respond
from agentmemory.web.openapi import openapi_document

blueprint = Blueprint("service", __name__, url_prefix="/agentmemory")


@blueprint.get("/livez")
@public
def livez() -> Response:
    return respond(Reply(liveness(tenants().settings.port)))


@blueprint.get("/openapi.json")
def openapi() -> Response:
    return respond(Reply(openapi_document()))
