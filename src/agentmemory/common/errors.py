"""One family of errors. Each says what happened and what to try; each surface translates them."""


class AgentMemoryError(Exception):
    """A failure the caller can act on. `code` is stable, and `details` join the REST reply."""

    code = "error"
    status = 500

    def __init__(self, message: str, **details: object) -> None:
        super().__init__(message)
        self.details = details


class InvalidInputError(AgentMemoryError):
    code = "invalid_input"
    status = 400


class UnauthorizedError(AgentMemoryError):
    code = "unauthorized"
    status = 401


class ForbiddenError(AgentMemoryError):
    code = "forbidden"
    status = 403


class NotFoundError(AgentMemoryError):
    code = "not_found"
    status = 404


class ConflictError(AgentMemoryError):
    code = "conflict"
    status = 409


class TooLargeError(AgentMemoryError):
    code = "too_large"
    status = 413


class BusyError(AgentMemoryError):
    code = "busy"
    status = 429


class UnavailableError(AgentMemoryError):
    """Something outside this process did not answer: the server, a provider, the Hub."""

    code = "unavailable"
    status = 503


class StorageError(AgentMemoryError):
    code = "storage_failure"
    status = 503


class SettingsError(AgentMemoryError):
    code = "bad_setting"
