"""What redacted text is replaced with."""

import re
from functools import cache

PRIVATE = "[REDACTED]"
SECRET = "[REDACTED_SECRET]"

# Patterns compile on first use, which keeps the hook's start-up short.
compiled = cache(re.compile)
