"""Recognises one repository under the different addresses that its host gives it."""

import re

# Applied in order to a remote as `normalize_remote` spells it.
_SPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        # SSH on a host of its own, and the usual way to name a second key in ~/.ssh/config.
        (r"^(?:ssh|altssh|www)\.(?=[^/]+\.)", ""),
        (r"^(github\.com|gitlab\.com|bitbucket\.org)[-_][^/.]+/", r"\1/"),
        # Azure DevOps, under its present and its earlier name.
        (r"^(?:dev\.azure|vs-ssh\.visualstudio)\.com/v3/", "dev.azure.com/"),
        (r"^([^./]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
        (r"^(dev\.azure\.com/[^/]+)/_git/([^/]+)$", r"\1/\2/\2"),
        (r"/_git/", "/"),
        # Bitbucket Data Center has this prefix over HTTPS only.
        (r"^([^/]+)/scm/(?=[^/]+/[^/]+$)", r"\1/"),
    )
]


def repository_at(remote: str) -> str:
    """The same text for each address of a repository. It is for comparing, and is never stored."""
    for pattern, plain in _SPELLINGS:
        remote = pattern.sub(plain, remote)
    return remote
