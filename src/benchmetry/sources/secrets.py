"""Keep credentials out of the text that is copied from an input into a table."""

import re

HIDDEN = "[hidden]"
_NAME = r"(?:api[-_ ]?key|access[-_ ]?key|private[-_ ]?key|secret|passw(?:or)?d|credentials?|authorization|token)"
_SECRET_NAME = re.compile(rf"{_NAME}(?![a-z])|(?<![a-z])(?:auth|cookie|pwd)(?![a-z])", re.IGNORECASE)
_URL = re.compile(r"(://)(?:[^\s/]*@)?([^\s?#]*)(?:[?#]\S*)?")
_ASSIGNED = re.compile(rf"""({_NAME}["']?\s*[=:]\s*)(?:(?:bearer|basic)\s+)?["']?[^\s,;&"']+["']?""", re.IGNORECASE)
_TOKEN = re.compile(
    r"(?<![A-Za-z0-9])(?:sk-[\w-]{16,}|(?:hf|gsk|gh[pousr]|github_pat)_\w{20,}|(?:xai|xox[a-z])-[A-Za-z0-9]{24,}[\w-]*"
    r"|AIza[\w-]{30,}|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|Bearer\s+[\w.~+/=-]{8,})"
)
# People paste passwords with a slash or a space in them. A colon that no port follows gives one away.
_USER = re.compile(r"(?<=://)(?:[^/?#]*@|[^/?#:\[]*:(?!\d*(?:[/?#]|$)).*@)", re.DOTALL)
MAY_HOLD_SECRET = r"(?i)[=:]|bearer|sk-|hf_|gsk_|gh[pousr]_|github_pat|xai-|xox|AIza|A[KS]IA|eyJ"
"""`redact` leaves every other text alone, so Polars can pick out the few that need it."""


def names_a_secret(name: str) -> bool:
    """Whether a key or header, such as `api_key` or `hf_token`, says that its value is a secret."""
    return bool(_SECRET_NAME.search(name))


def redact(text: str) -> str:
    """The text without the user, query and fragment of any address, and without what looks like a credential."""
    if not re.search(MAY_HOLD_SECRET, text):
        return text
    return _TOKEN.sub(HIDDEN, _ASSIGNED.sub(rf"\1{HIDDEN}", _URL.sub(r"\1\2", text)))


def shown_address(url: str) -> str:
    """`redact` for a text that is known to be one address, spaces and all."""
    return redact(re.split("[?#]", _USER.sub("", url, count=1))[0])
