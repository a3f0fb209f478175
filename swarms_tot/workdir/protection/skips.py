"""Whether a test's own text skips it, so that no change to the source could make it run."""

import re
from collections.abc import Collection, Iterable, Iterator

_SKIP = re.compile(r"(?i:skip|xfail)|expectedFailure|@(Disabled|Enabled|Ignore)")
# What a condition may speak of: the system, the runner and the language.
_NEUTRAL = re.compile(
    r"sys|os|platform|shutil|importlib|runtime|process|OS|pytest|unittest|testing|mark|t|test|it|describe|suite|async"
    r"|skip\w*|xfail|expectedFailure|(Dis|En)abled(On\w+)?|Ignore|if|not|and|or|in|is|try|except|import|as|raise"
    r"|(?i:true|false)|None|ImportError|ModuleNotFoundError|hasattr"
)
_STRING = re.compile(r"""(["'`])((?:\\.|(?!\1).)*)\1""")
_BLOCK = r"(?m)^{0}\S.*\n(?:(?:{0}[ \t)}}].*|{0}except\b.*)?\n)*"
"""A statement at some indent, with all that belongs to it."""


def skips_itself(test: str, texts: Iterable[str], modules: Collection[str]) -> bool:
    """Whether it, or its group, is skipped outright or for what the system lacks.

    Args:
        test: Its name, as any runner gives it.
        texts: Those of the user's tests.
        modules: The names by which the project's own code is imported.
    """
    parts = test.split(" > ") if re.match(r"[^:(\[]* ", test) else re.findall(r"[\w-]+", re.split(r"[(\[]", test)[0])
    texts = [f"{text}\n" for text in texts]
    for part in {test, *parts}:
        found = [(text, skips) for text in texts if part in text for skips in _skips(part, text)]
        if found and all(skips and _is_neutral("\n".join(skips), text, modules) for text, skips in found):
            return True
    return False


def _skips(name: str, text: str) -> Iterator[list[str]]:
    """For each test or group of this name, the statements that may skip it."""
    defined = rf"""(?:\b(class|def|func|fun|void) {re.escape(name)}\b|\(["'`]{re.escape(name)}["'`])"""
    for match in re.finditer(rf"(?m)^([ \t]*)((?:@.*\n(?:\1[ \t)].*\n)*\1)*)(?![@\s])(.*{defined}.*)\n", text):
        indent, above, line, keyword = match.groups()
        marks = re.split(r"(?m)^\s*(?=@)", above) + _bindings("pytestmark", text)
        # A mark may be a name for a skip.
        found = [mark for mark in marks if _SKIP.search("".join([mark, *_bindings(mark[1:].strip(), text)]))]
        if keyword is None:
            found += filter(_SKIP.search, [re.split(r"=>|\bfunction\b", _STRING.sub("", line))[0]])
        elif keyword != "class" and (body := re.match(rf"({indent}[ \t]+).*\n(?:(?:\1.*)?\n)*", text[match.end() :])):
            found += filter(_SKIP.search, re.findall(_BLOCK.format(body[1]), body[0]))
        yield found


def _bindings(name: str, text: str) -> list[str]:
    """The statements at the top level that set a name."""
    sets = re.compile(rf"(?m)^\s*{re.escape(name)} *=[^=]")
    blocks = re.findall(_BLOCK.format(""), text) if name.isidentifier() and sets.search(text) else []
    return [block for block in blocks if sets.search(block) and not block.startswith(("def ", "class "))]


def _is_neutral(code: str, text: str, modules: Collection[str], known: Collection[str] = ()) -> bool:
    """Whether all that the code speaks of, directly or through the names that it uses, lies outside the project."""
    imported = {*re.findall(r"\bimport (\w+)", code)}
    if any(name.partition(".")[0] in modules for name in [*imported, *(one[1] for one in _STRING.findall(code))]):
        return False
    bare = re.sub(r"#.*|self\.skipTest|\b\w+ *=(?!=)|skip:", "", _STRING.sub("", code))
    names = {name for name in re.findall(r"(?<![\w.])[A-Za-z_]\w*", bare) if not _NEUTRAL.fullmatch(name)}
    return all(
        (blocks := _bindings(name, text)) and _is_neutral("".join(blocks), text, modules, [*known, name])
        for name in names - imported - {*known}
    )
