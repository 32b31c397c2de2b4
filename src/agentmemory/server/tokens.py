"""Per-tenant access tokens. The default tenant's database keeps their hashes."""

import hashlib
import hmac
import secrets
import unicodedata

from pydantic import Field, field_validator

from agentmemory.common.errors import InvalidInputError, UnauthorizedError
from agentmemory.common.home import DEFAULT_TENANT, check_tenant_name
from agentmemory.core.inputs import Input, Name
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.reader import Reader
from agentmemory.store.record import Entry, Record, Timestamp

_PREFIX = "amt_"
_LONGEST_NAME = 64
_IN_NAMES = " ._-@+'\N{RIGHT SINGLE QUOTATION MARK}"


class Token(Record):
    kind = "token"
    namespace = "mem:tokens"
    shared = True
    portable = False
    signed = False

    # The hash of the token's value.
    digest: str
    tenant: str
    read_only: bool
    holder: str | None = None
    label: str | None = None
    created_at: Timestamp

    def entry(self) -> Entry:
        return Entry(time=self.created_at)

    def public(self) -> Body:
        return self.model_dump(mode="json", exclude={"digest"}, exclude_none=True)


def _identify(value: str) -> tuple[str, str]:
    """A token is 192 random bits, so a fast hash is as safe as a slow one."""
    value_hash = hashlib.sha256(value.encode(errors="replace")).hexdigest()
    return f"tok_{value_hash[:12]}", value_hash


def find_token(records: Reader, credential: str | None) -> Token | None:
    """Return None if the credential is no token at all; refuse one that was revoked."""
    if not credential or not credential.startswith(_PREFIX):
        return None
    token_id, value_hash = _identify(credential)
    token = records.get(Token, token_id)
    if token is None or not hmac.compare_digest(token.digest, value_hash):
        raise UnauthorizedError("unauthorized", hint="This token is unknown or was revoked.")
    return token


def _require_default_tenant(call: Call) -> None:
    if call.workspace.tenant != DEFAULT_TENANT:
        raise InvalidInputError("Manage tokens without choosing a tenant for the request.")


class CreateTokenInput(Input):
    tenant: Name = Field(DEFAULT_TENANT, description="The only tenant the token can use.")
    read_only: bool = Field(False, description="Refuse every write.")
    holder: Name | None = Field(
        None,
        description="The person who uses it, and so the author of what it writes. "
        "Give all of one person's tokens the same name.",
    )
    label: Name | None = Field(None, description="A note on it, such as the machine it is for.")

    @field_validator("holder")
    @classmethod
    def _is_a_plain_name(cls, name: str | None) -> str | None:
        # It is shown to other people's agents, outside any quotation.
        if name is None:
            return None
        name = unicodedata.normalize("NFC", " ".join(name.split()))
        is_plain = all(unicodedata.category(c)[0] in "LMN" or c in _IN_NAMES for c in name)
        if not (is_plain and name[:1].isalnum() and len(name) <= _LONGEST_NAME):
            raise ValueError(
                f"use up to {_LONGEST_NAME} letters, digits, spaces and . _ - @ + ', "
                "and begin with a letter or digit"
            )
        return name


@operation("POST /tokens", effect="write", status=201, admin=True)
def token_create(call: Call, request: CreateTokenInput) -> Body:
    """Create a token for one tenant. Its value is shown once and stored only as a hash."""
    _require_default_tenant(call)
    check_tenant_name(request.tenant)
    value = _PREFIX + secrets.token_hex(24)
    token_id, value_hash = _identify(value)
    token = Token(
        id=token_id,
        digest=value_hash,
        tenant=request.tenant,
        read_only=request.read_only,
        holder=request.holder and _as_spelt_before(call, request.holder, request.tenant),
        label=request.label,
        created_at=call.now,
    )
    with call.write() as transaction:
        transaction.put(token)
    return ok(**token.public(), token=value)


def _as_spelt_before(call: Call, holder: str, tenant: str) -> str:
    """A second token for "Ana" must not split the work of "ana" in two."""
    known = (token.holder for token in call.records.find(Token) if token.tenant == tenant)
    return next((name for name in known if name and name.casefold() == holder.casefold()), holder)


@operation("GET /tokens", effect="read", admin=True)
def token_list(call: Call, request: Input) -> Body:
    """List tokens, without their values, and the tenants that hold data."""
    _require_default_tenant(call)
    tokens = [token.public() for token in call.records.find(Token)]
    return ok(tokens=tokens, tenants=call.workspace.tenant_names())


class RevokeTokenInput(Input):
    id: Name = Field(description="The token's id, or its value.")


@operation("POST /tokens/revoke", effect="delete", admin=True)
def token_revoke(call: Call, request: RevokeTokenInput) -> Body:
    """Revoke a token. It stops working at once, on open streams too."""
    _require_default_tenant(call)
    token_id = _identify(request.id)[0] if request.id.startswith(_PREFIX) else request.id
    with call.write() as transaction:
        transaction.delete(call.records.require(Token, token_id))
    return ok(id=token_id)
