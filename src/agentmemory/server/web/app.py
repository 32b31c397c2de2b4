"""The Flask application."""

from collections.abc import Callable
from functools import partial
from threading import Thread

from flask import Flask, Response, request
from werkzeug.routing import Rule

from agentmemory.core.operations import OPERATIONS, Operation
from agentmemory.server.tenants import Tenants
from agentmemory.server.web import access
from agentmemory.server.web.messages import json_body, respond, respond_to_error
from agentmemory.server.web.routes import mcp, metrics, service, stream, tools, transfer, viewer


class _Route(Rule):
    """Compiles the code that builds its URL only on use. For all routes it slows the start."""

    def _compile_builder(self, append_unknown: bool = True) -> Callable[..., tuple[str, str]]:
        compiled = super()._compile_builder
        return lambda rule, /, **values: compiled(append_unknown)(rule, **values)


def create_app(tenants: Tenants) -> Flask:
    app = Flask("agentmemory", static_folder=None)
    app.url_rule_class = _Route
    app.extensions["tenants"] = tenants
    app.config["MAX_CONTENT_LENGTH"] = tenants.settings.max_body_mb * 2**20
    app.config["SOCK_SERVER_OPTIONS"] = {
        "ping_interval": 25,
        "max_message_size": 65536,
        # A closed socket's reader may sleep until its next ping, which must not delay exit.
        "thread_class": partial(Thread, daemon=True),
    }
    app.url_map.strict_slashes = False
    app.before_request(access.check_request)
    app.after_request(access.add_headers)
    app.register_error_handler(Exception, respond_to_error)
    for module in (mcp, metrics, service, stream, tools, transfer, viewer):
        app.register_blueprint(module.blueprint)
    for operation in OPERATIONS.values():
        view = partial(_run, operation)
        for route in operation.routes:
            method, path = route.split()
            app.add_url_rule(f"/agentmemory{path}", operation.name, view, methods=[method])
    return app


def _run(operation: Operation, /, **path_fields: str) -> Response:
    payload = json_body() if request.method not in ("GET", "HEAD") else {}
    if isinstance(payload, dict) and (request.query_string or path_fields):
        query = {key: ",".join(values) for key, values in request.args.lists()}
        payload = query | payload | path_fields
    return respond(access.caller().run(operation, payload))
