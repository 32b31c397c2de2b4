"""Masks secrets and `<private>` spans. Standard library only: the hook uses it before spooling.

`scan` finds them in text, and `structures` in parsed JSON. Redacting twice changes nothing more.
"""

from agentmemory.common.redaction.masks import PRIVATE, SECRET
from agentmemory.common.redaction.scan import has_hint as may_hold_secret
from agentmemory.common.redaction.structures import redact, redact_json

__all__ = ["PRIVATE", "RULES_VERSION", "SECRET", "may_hold_secret", "redact", "redact_json"]

# Raise it when the rules find more than before: what is stored is then checked again.
RULES_VERSION = 2
