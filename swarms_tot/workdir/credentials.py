"""Finds the secrets in a file that is no part of the project, and writes the file without them."""

import os
import re

from swarms_tot.secrets import HIDDEN, PASSWORD_IN_URL, SOURCES
from swarms_tot.workdir.paths import is_private

_KEY_FILE = re.compile(
    r"\.(env|pem|key|p12|pfx|jks|keystore|ppk|tfvars|tfstate(\.backup)?|npmrc|pypirc|netrc|pgpass|htpasswd|dev\.vars)$"
    r"|(^|/)(id_(rsa|dsa|ecdsa|ed25519)$|\.(ssh|aws|gnupg|kube|docker|azure)/|\.env(rc)?(\.|$))|kubeconfig$",
    re.I,
)
_TELLING = re.compile(
    r"(^|[/._-])(secrets?|credentials?|creds|passwords?|passwd|api[_-]?keys?|service[_-]?account\w*)($|[/._-])"
    r"|(^|/)\.?((access[_-]|auth[_-])?token|key|auth)(\.\w+)?$",
    re.I,
)
_SETTINGS = re.compile(r"(\.(txt|json|toml|ya?ml|ini|cfg|conf|xml|csv|properties|secrets?|local|dev|prod|bak))?", re.I)
_TEMPLATE = re.compile(r"\.(example|sample|template|dist)($|\.)", re.I)
_NAME = r"passw(?:or)?d|passphrase|secret|(?:api|secret|private|access|master)[_-]?key|token|credentials?|\b_?auth"
_IS_SECRET_NAME = re.compile(rf"{_NAME}|key|pass|pwd", re.I)
# The group that matched last is the secret.
_IN_ANY_FILE = [
    re.compile(
        r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\n)++((?:[\w+/=:,]|(?:\s|\\n|-(?!-))++(?=[\w+/=])){16,}+)"
    ),
    re.compile(r"\b((?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|npm_|hf_|AKIA|AIza)[\w-]{16,}+)"),
    PASSWORD_IN_URL,
    re.compile(rf"""(?:(?i:{_NAME})|_KEY|_PASS)["']?[ \t]*[:=]>?[ \t]*(?:"([^"\s]{{6,}}+)"|'([^'\s]{{6,}}+)')"""),
]
_UNQUOTED = re.compile(rf"""(?:(?i:{_NAME})|_KEY|_PASS)(?:[ \t]*[:=][ \t]*|>)([^\s"'{{\[$<][^\s<]{{5,}}+)""")
_WORD = re.compile(r"[A-Za-z_.]{0,15}")

_STRUCTURE = re.compile(r"""[\s\[\]{},"'-]*|\s*\[+[\w. "-]+\]+\s*|-----.*|\s*[\w.-]+:\s*""")
_LINE = re.compile(r"(\s*(?:[#;-]\s*)?(?:export\s+)?(?:([\w./@:-]{1,80}?)\s*(?:=(?!=?\s*$)|:(?=\s))\s*)?)(.*?)(\s*)")
_QUOTED = re.compile(r"""(["'])((?:\\.|(?!\1).)*+)\1(\s*[:=])?""")
_HARMLESS = re.compile(r"(?i:true|false|null|none|[|>]-?)?|[\d.]{1,9}|(\w+://)?(localhost|127\.0\.0\.1)(:\d+)?[/\w]*")


def is_secret_file(path: str) -> bool:
    """Whether the name says that the file is there to hold secrets."""
    is_telling = _TELLING.search(path) and _SETTINGS.fullmatch(os.path.splitext(path)[1])
    return bool(is_telling or _KEY_FILE.search(path)) and not _TEMPLATE.search(path)


def redacted(path: str, text: str) -> tuple[str, list[str]]:
    """The text with a mark for each secret, in a form that a program can still parse, and the secrets.

    In a file of secrets every value is one. In any other, only what has a secret's name or shape.
    """
    found: list[str] = []
    is_code = os.path.splitext(path)[1] in SOURCES

    def hide_group(match: re.Match[str]) -> str:
        assert match.lastindex
        value, (start, end) = match[match.lastindex], match.span(match.lastindex)
        is_name = is_code and _WORD.fullmatch(value) and "passw" not in match[0].lower()  # As a parser's tokens are.
        is_prose = match.re is _UNQUOTED and value.isalpha() and re.match(r" \w", match.string[end : end + 2])
        if is_name or is_prose or HIDDEN in value or _HARMLESS.fullmatch(value):
            return match[0]
        found.extend(re.split(r"\s+|\\n", value))
        return match[0][: start - match.start()] + HIDDEN + match[0][end - match.start() :]

    def hide(name: str, value: str) -> str:
        may_be_setting = name and not _IS_SECRET_NAME.search(name)
        if (may_be_setting and re.fullmatch(r"[a-z]{1,11}", value)) or HIDDEN in value or _HARMLESS.fullmatch(value):
            return value
        found.extend(word for word in re.findall(r"[\w+-]{12,}", value) if not re.fullmatch(r"\D+|\d+", word))
        # What is found is hidden wherever it shows, so not a host or a path, nor a plain setting from a .env.
        if not (may_be_setting and (is_private(path) or re.search(r"://|^/|\.[a-z]+$", value))):
            found.append(value.partition(" #")[0])
        return "0" if value.isdigit() else HIDDEN

    def hide_line(line: str) -> str:
        parts = _LINE.fullmatch(line)
        if not parts or _STRUCTURE.fullmatch(line):
            return line
        start, name, value, end = parts.groups("")
        bare = value.strip("\"'")  # It may open or close a string of several lines.
        if not value.startswith(("[", "{")) and not (_QUOTED.match(value) and not value.startswith(('"""', "'''"))):
            return start + value.replace(bare, hide(name, bare), 1) + end

        def hide_quoted(match: re.Match[str]) -> str:
            nonlocal name
            name = match[2] if match[3] else name
            return match[0] if match[3] else match[1] + hide(name, match[2]) + match[1]

        return start + re.sub(r"""\s#[^"']*$""", "", _QUOTED.sub(hide_quoted, value)) + end

    for pattern in _IN_ANY_FILE if is_code else [*_IN_ANY_FILE, _UNQUOTED]:
        text = pattern.sub(hide_group, text)
    if is_secret_file(path):
        text = "\n".join(map(hide_line, text.split("\n")))
    return text, found
