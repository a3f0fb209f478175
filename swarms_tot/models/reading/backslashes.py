r"""Tells JSON's escapes from the backslashes that a model forgot to double.

`\neq`, `\tan` and `C:\new` are valid JSON for a line break or a tab and some letters, so only their
surroundings can say which was meant. Where those disagree, nothing is guessed.
"""

import re
from collections import Counter

SUSPECT = re.compile(r"\\(?:b|[fnrt][a-zA-Z\]])")
"""Valid JSON without this means just what it says."""

_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.S)
_MEANINGS = dict(zip("\"'\\/bfnrt", "\"'\\/\b\f\n\r\t", strict=True))

# Less their first letter, these begin no word and no name.
_SURELY_WRITTEN = re.compile(
    r"[bf][a-z]{2}|bf\b|bm\{|(?<=[\w)\]+*}]\\)b(?![\w\\])|b(?=[(\[]|\\[dwsS]|\w++\\b)|(?<=\[\^\\)[nrt]"
    r"|(?:text|tag|tfrac|tbinom|norm)\{|tan[A-Z](?![a-zA-Z])|not(?:=|\\(?![nrt](?![a-z])))"
    r"|(?:times|theta|tanh|tilde|triangle[a-z]*|text(?:bf|it|rm|tt|sf|sc|up|color|style|width|degree)|therefore|tiny"
    r"|thinspace|thickapprox|twoheadrightarrow|toprule|nabla|notin|n[lg]eq(?:slant)?|ngtr|nsu[bp]seteq|nearrow"
    r"|n(?:[lL]eft|[rR]ight)arrow|new(?:line|page|command|theorem)|no(?:limits|number|indent|tag|rmalsize)|natural"
    r"|rho|right[a-z]*|rangle|rfloor|rceil|r[vV]ert|rbrace|rbrack|rtimes|rm|ref|renewcommand|rule)(?![a-zA-Z])"
)
# These do: `eq`, `mid` and `op` are common names in code.
_MAYBE_WRITTEN = re.compile(
    r"(?:neq?|neg|nu|ni|nmid|ncong|nsim|to|top|tan|tau|tfrac|tbinom|text"
    r"|(?P<word>not|nless|nexists|nparallel))(?![a-zA-Z])"
)
_STATEMENT = re.compile(
    r"\w++(?: \d++)? *+(?:[-+*/|&:<]?=|[:\[]|\+\+|, *+\w++ *+[,=]|\.\w)|n(?:[ei][.)]|(?!u|eg)\w++\()"
)
_OPERATION = re.compile(r"(?:neq?|neg|nmid|to|tan)(?: ?(?:[-\d]|\\(?![nt]))| [\w(])|tan[(^]|(?:nu|tau)[_^]")
_RARE_COMMAND = re.compile(r"(?<=[ $({^_=+-])\\[nt][a-z]")
_INLINE_MATH = re.compile(r"(?<![$\w])\$(?![\s$({])[^$\n]{1,400}+(?<!\s)\$(?![\w({$])|\\\(.{1,400}?\\\)")
_DISPLAY_MATH = re.compile(r"\$\$[^$]++\$\$|\$ [^$]{1,400}+(?<= )\$(?!\w)")
_LABEL = "".join(rf"(?<!(?i:{word}) )" for word in ("option", "part", "plan", "case", "choice", "step", "answer"))
_ROOT = rf"(?<![\w\\]){_LABEL}[C-PR-Zcd]:|%\w++%|(?<!\S)\.\.?(?=\\[^n]|\\n\w++\\[^n])"
_FOLDER = r"[\w.$~-]++(?: [A-Z\d][\w.-]*+| \(x86\))*+\\(?![nrt][A-Z\d])(?=\w\w)"
_PATH = re.compile(rf"(?:{_ROOT})\\(?![nrt][^a-z]|\\)(?P<more>(?:{_FOLDER})++)?")
_RELATIVE_PATH = re.compile(r"(?<![\w\\.-])[\w.-]++(?:\\[a-z][a-z][\w-]*+)++\.[a-z]{1,4}(?![\w\\(.])")
_SHARE = re.compile(r"(?<!\S)\\\\[\w.-]++\\\w")
_REGEX_CLASS = re.compile(r"(?<!\\)\\[dswDSW](?![a-zA-Z])")
_DOUBLED = re.compile(r"\\\\(?:[a-zA-Z]{2}|[(){}\]]|[dsw][+*]|\\\\(?!\\[a-z]))")


class UnclearBackslash(ValueError):
    """A string can be read in two ways."""


def unescape(body: str) -> str:
    """The text that the inside of a quoted string stands for."""
    if "\\" not in body:
        return body
    return _ESCAPE.sub(_String(body).meaning, body)


class _String:
    """What a string as a whole says about each of its backslashes."""

    def __init__(self, body: str) -> None:
        self.body = body
        escapes = [(match.start(), match[1]) for match in _ESCAPE.finditer(body) if len(match[1]) == 1]
        self.doubles = any(_DOUBLED.match(body, at) for at, code in escapes if code == "\\")
        self.written = {
            at
            for at, code in escapes
            if code not in _MEANINGS or (code.isalpha() and _SURELY_WRITTEN.match(body, at + 1))
        }
        self.display = _covered(_DISPLAY_MATH, body)
        self.paths: set[int] = set()
        for path in _PATH.finditer(body):
            separators = {path.start() + i for i, char in enumerate(path[0]) if char == "\\"}
            (self.written if path["more"] else self.paths).update(separators)
        self.relative_paths = _covered(_RELATIVE_PATH, body)
        self.regexes = {
            at for word in re.finditer(r"\S+", body) if _REGEX_CLASS.search(word[0]) for at in range(*word.span())
        }
        plain = {
            at: code
            for at, code in escapes
            if code in "nt"
            and not (at in self.written or at in self.paths or at in self.relative_paths)
            and not _MAYBE_WRITTEN.match(body, at + 1)
        }
        self.controls = Counter(plain.values())
        self.inline = {
            at
            for math in _INLINE_MATH.finditer(body)
            if not any(at in plain and not _RARE_COMMAND.match(body, at) for at in range(*math.span()))
            for at in range(*math.span())
        }

    def meaning(self, escape: re.Match[str]) -> str:
        at, code = escape.start(), escape[1]
        if len(code) > 1:
            return chr(int(code[1:], 16))
        lean = self._lean(at, code)
        if lean == 0:
            raise UnclearBackslash
        return escape[0] if lean > 0 else _MEANINGS[code]

    def _lean(self, at: int, code: str) -> int:
        """Above 0 if the backslash stands for itself, and below 0 if it begins an escape."""
        body, singles = self.body, bool(self.written)
        if at in self.written:
            return 1
        if code == "\\":  # Among single backslashes, two are the end of a row in LaTeX, or begin a server's name.
            return 0 if singles and _SHARE.match(body, at) else 1 if singles and not self.doubles else -1
        if not code.isalpha():
            return -1
        if at in self.regexes:  # In code around a regular expression, it may as well end a line.
            return 1 if len(self.regexes) == len(body) and not self.doubles else 0
        against = min(self.controls[code], 2 if code == "t" else 1) + self.doubles
        if at in self.paths:
            return 1 + singles - against
        if at in self.relative_paths and (singles or (code != "n" and not against)):
            return int(singles)
        if at in self.inline and code in "nt":
            return 1
        if command := _MAYBE_WRITTEN.match(body, at + 1):
            return self._lean_as_command(command) - against
        if code in "bfr" and body[at + 2 : at + 3].isalpha() and singles:
            return 1
        return 0 if re.fullmatch("r[a-z][a-z]", body[at + 1 : at + 4]) and not self.doubles else -1

    def _lean_as_command(self, command: re.Match[str]) -> int:
        body, at = self.body, command.start() - 1
        in_math = at in self.display
        if command["word"] and not in_math:
            return -1
        before = body[max(at - 3, 0) : at]
        is_tab = command[0][0] == "t"
        starts_line = before.endswith(("\\n", "\\t", "\n", "\t"))
        # A tab within a line is rare, and so is a line break at the start or after a space.
        odd_place = not starts_line if is_tab else not before or bool(re.search(r"\S \Z", before))
        indents = is_tab and before in (":\\n", "{\\n")
        statement = bool(_STATEMENT.match(body, at + 1))
        operation = not statement and bool(_OPERATION.match(body, at + 1))
        singles = bool(self.written or self.inline)
        return in_math + odd_place + operation + (singles and not self.doubles) - statement - 2 * indents


def _covered(pattern: re.Pattern[str], text: str) -> set[int]:
    return {at for match in pattern.finditer(text) for at in range(*match.span())}


def unmistakable(valid: str) -> str:
    """The same JSON, with no escape that could be taken for a lone backslash."""
    return re.sub(r"\\([\\bfnrt])", lambda escape: f"\\u{ord(_MEANINGS[escape[1]]):04x}", valid)
