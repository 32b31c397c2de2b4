"""The liveness and readiness probes, and the API's description of itself."""

from flask import Blueprint, Response

from agentmemory.common.errors import StorageError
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


@blueprint.get("/readyz")
@public
def readyz() -> Response:
    """For a load balancer. The reason stays out of the reply, since anyone may ask."""
    try:
        tenants().stores.check()
    except StorageError:
        return respond(Reply({"status": "unavailable"}, 503))
    return respond(Reply({"status": "ready"}))


@blueprint.get("/openapi.json")
def openapi() -> Response:
    return respond(Reply(openapi_document()))
