"""Import, whose body is streamed and so is exempt from the size limit."""

import sys
from contextlib import closing

from flask import Blueprint, Response, request

from agentmemory.common.errors import ForbiddenError
from agentmemory.core.operations import OPERATIONS
from agentmemory.server.web.access import caller
from agentmemory.server.web.messages import respond
from agentmemory.transfer.importing import import_export
from agentmemory.transfer.staging import StagedFile

blueprint = Blueprint("transfer", __name__, url_prefix="/agentmemory")

_CHUNK_BYTES = 65536


@blueprint.post("/import")
def import_() -> Response:
    if caller().read_only:  # Before the body is read, since reading it takes disk space.
        raise ForbiddenError("This token is read-only, and import writes.")
    request.max_content_length = sys.maxsize
    with closing(StagedFile()) as staged:
        staged.read(iter(lambda: request.stream.read(_CHUNK_BYTES), b""))
        fields = {**staged.fields, **request.args, "exportData": staged}
        return respond(caller().run(OPERATIONS[import_export.__name__], fields))
