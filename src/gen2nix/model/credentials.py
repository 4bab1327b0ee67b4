"""Finds credentials in URLs, and takes them out."""

import re
from collections.abc import Iterator
from urllib.parse import parse_qsl, urlsplit

ADVICE = (
    "Take them out of the URL. Credentials belong in UV_INDEX_<NAME>_USERNAME and _PASSWORD, in "
    "`uv auth login` or in ~/.netrc, and those for git in its credential helper."
)
CONDA_TOKEN = re.compile(r"/t/([^/]+)(?=/(?:[^/]+/)*(?:noarch|linux-\w+)/[^/]+$)")

_URL = re.compile(r"""https?://(?:([^\s/"']*)@)?[^\s"',;]*""")
_USERINFO = re.compile(r"(?<=://)[^/\s]+@")
_QUERY = re.compile(r"""(https?://[^\s?'"`]+\?)[^\s'"`)]*[^\s'"`):,.]""")
_VARIABLE = re.compile(r"\$\{\w+\}")
_SECRET_KEY = re.compile("auth|cred|key|pass|secret|sig|token", re.IGNORECASE)
_SHORTEST_TOKEN = 20  # A user name such as "oauth2accesstoken" only tells a keyring whom to ask.
# File hosts use these keys to say how a file is served.
_HARMLESS_KEYS = {"at", "dl", "download", "format", "inline", "job", "raw", "ref", "ref_type"}


def index_prefix(name: str) -> str:
    """Returns what uv's variables for the credentials of an index begin with."""
    return "UV_INDEX_" + re.sub(r"\W", "_", name).upper()


def is_public(url: str) -> bool:
    """Tells whether the query is free of tokens. A URL is of no use without its token."""
    query = urlsplit(url).query if url.startswith(("http:", "https:")) else ""
    return {key.lower() for key, _ in parse_qsl(query, keep_blank_values=True)} <= _HARMLESS_KEYS


def query_looks_secret(url: str) -> bool:
    """Tells a token from a parameter such as `v=2`. What a variable holds is not in the text."""
    for key, value in parse_qsl(urlsplit(url).query):
        written = _VARIABLE.sub("", value)
        if len(written) >= _SHORTEST_TOKEN or (written and _SECRET_KEY.search(key)):
            return True
    return False


def are_in(value: object) -> bool:
    """Tells whether a text, or any text in TOML data, has a URL with credentials."""
    for text in _texts(value):
        for url in _URL.finditer(text):
            user, _, password = _VARIABLE.sub("", url[1] or "").partition(":")
            has_token = not is_public(url[0]) and not _VARIABLE.search(url[0])
            if password or len(user) >= _SHORTEST_TOKEN or has_token:
                return True
    return False


def without_user(url: str) -> str:
    """Takes a URL with or without a prefix such as `git+`. The user of an SSH URL is no secret."""
    return re.sub(r"^((?:\w+\+)?https?://)[^/]*@", r"\1", url)


def without_credentials(url: str) -> str:
    """Removes the user and password, and the token in the path of a conda mirror's URL."""
    return CONDA_TOKEN.sub("", without_user(url)) if url.startswith("http") else url


def redact_urls(text: str) -> str:
    """Hides the user, the password and the query of every URL in a text."""
    return _QUERY.sub(r"\1****", _USERINFO.sub("", text))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _texts(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
