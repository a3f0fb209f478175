"""Finds the secrets in a file that is no part of the project, and writes the file without them."""

import os
import re
from collections.abc import Iterator

from swarms_tot.secrets import HIDDEN, PASSWORD_IN_URL
from swarms_tot.workdir.paths import is_private, is_source_file

_KEY_FILE = re.compile(
    r"\.(env|pem|key|p12|pfx|jks|keystore|ppk|tfvars|tfstate(\.backup)?|npmrc|pypirc|netrc|pgpass|htpasswd|dev\.vars)$"
    r"|(^|/)(id_(rsa|dsa|ecdsa|ed25519)$|\.(ssh|aws|gnupg|kube|docker|azure)/|\.env(rc)?(\.|$))|kubeconfig$",
    re.I,
)
_OF_SECRETS = r"secrets?|credentials?|creds|passwords?|passwd|api[_-]?keys?|service[_-]?account\w*"
_TELLING = re.compile(
    rf"(^|[/._-])({_OF_SECRETS})($|[/._-])|(^|/)\.?((access[_-]|auth[_-])?token|keys?|auth)(\.\w+)?$", re.I
)
_CODE_OF_SECRETS = re.compile(rf"(^|/)\.?((local|my|dev)[_.-])?({_OF_SECRETS}|keys|env)([_.-]local)?\.\w+$", re.I)
_SETTINGS = re.compile(r"(\.(txt|json|toml|ya?ml|ini|cfg|conf|xml|csv|properties|secrets?|local|dev|prod|bak))?", re.I)
_TEMPLATE = re.compile(r"\.(example|sample|template|dist)($|\.)", re.I)
_IS_SECRET_NAME = re.compile(r"secret|token|credential|\b_?auth|key|pass|pwd", re.I)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\n)++((?:[\w+/=:,]|(?:\s|\\n|-(?!-))++(?=[\w+/=])){16,}+)"
)
_PREFIXES = "sk- sk_live_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxb- xoxp- npm_ hf_ AKIA AIza eyJ"
_SHAPED = re.compile(r"\b(?!(?:hf|npm)_[a-z]+_|eyJ[\w-]*+(?!\.))([\w-]{19,}+(?:\.[\w-]{10,}+)*+)")
_NAMES = "passw passphrase secret token credential auth pwd _pass apikey _key -key accesskey privatekey masterkey"
# What joins a name to its value, as in `a: b`, `["a"] = b`, `a: str = b`, `<a>b` and `define("a", b)`.
_NAMED = re.compile(
    r"""(?i:(?!tokeni|author(?!ization)))(?P<name>[\w-]{1,40}+)"""
    r"""(?:["']?\]?[ \t]*+(?:: *\w+ *=|:=|[:=]>?)|>|(?P<comma>["'],))[ \t]*+"""
    r"""(?:"(?P<double>[^"\n]{6,}+)"|'(?P<single>[^'\n]{6,}+)'"""
    r"""|(?P<bare>(?:Bearer |Basic )?[^\s"'{\[$<][^\s<"]{5,}+))"""
)
_IS_PLAINLY_SECRET = re.compile(
    r"((?i:passw(or)?d|passphrase|secret|token|credentials?|(api|secret|private|access|master)[_-]?key|\b_?auth)"
    r"|_KEY|_PASS)$"
)
_IS_INDEX = re.compile(r"(cache|sort|primary|foreign|public|partition|object|page)[_-]?(key|token)", re.I)
_ASSIGNED = re.compile(r"""[:=]>?[ \t]*+(?:"([^"\n]{6,}+)"|'([^'\n]{6,}+)')|(?<=\w)=([^\s"'$(]{6,}+)$""", re.MULTILINE)
_WORD = re.compile(r"[A-Za-z_.]{0,15}")
_RANDOM = re.compile(r"(Bearer |Basic )?(?=.*\d)(?=.*[A-Za-z])(?!/|.*://|.*\.[a-z]+$)[^\s()]{12,}")
_DATA_CHARACTERS = 200_000
"""A longer file is taken for data, in which words such as "token" and "secret" are only words."""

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

    pieces, done = [], 0
    for start, end in sorted(_spans(path, text)):
        if start >= done and not (HIDDEN in (value := text[start:end]) or _HARMLESS.fullmatch(value)):
            found += [value, *(word for word in re.split(r"\s+|\\n", value) if not _WORD.fullmatch(word))]
            pieces.append(text[done:start])
            done = end
    text = HIDDEN.join([*pieces, text[done:]])
    if is_secret_file(path):
        text = "\n".join(map(hide_line, text.split("\n")))
    return text, found


def _spans(path: str, text: str) -> Iterator[tuple[int, int]]:
    """Where it holds what has a secret's shape or name."""
    is_code, is_data = is_source_file(path), len(text) > _DATA_CHARACTERS
    shaped = [_PRIVATE_KEY.finditer(text), PASSWORD_IN_URL.finditer(text), _at_each(_PREFIXES, text, _SHAPED, text)]
    shaped += [_ASSIGNED.finditer(text)] if is_code and _CODE_OF_SECRETS.search(path) else []
    yield from (match.span(match.lastindex or 0) for matches in shaped for match in matches)
    for match in _at_each(_NAMES, text.encode("ascii", "replace").lower().decode(), _NAMED, text):
        kind, (start, end) = match.lastgroup or "", match.span()
        if kind == "bare" and is_code and not path.endswith("sh"):  # It is an expression.
            continue
        value, before = match[kind], text[max(start - 40, 0) : start]
        name = re.split(r"\W", before)[-1] + match["name"]
        is_named = _IS_PLAINLY_SECRET.search(name) and (not match["comma"] or "define(" in before) and not is_data
        # As a parser's tokens are.
        may_be_word = name.lower() == "token" or (is_code and not re.search("(?i)passw|secret|api", name))
        is_word = may_be_word and _WORD.fullmatch(value)
        is_prose = re.match(r"[A-Za-z]+ \w" if kind == "bare" else r"[A-Z][a-z]+ \w", value + text[end : end + 2])
        if (is_named and not is_word and not is_prose) or (_RANDOM.fullmatch(value) and not _IS_INDEX.search(name)):
            yield match.span(kind)


def _at_each(words: str, searched: str, pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """The matches that begin with one of the words. Finding those first is many times quicker."""
    for word in words.split():
        start = -1
        while (start := searched.find(word, start + 1)) >= 0:
            if match := pattern.match(text, start):
                yield match
