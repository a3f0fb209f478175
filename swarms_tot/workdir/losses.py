"""What a model loses unawares when it writes a file out anew. No test can see that untested code or a key is gone."""

import re
from collections.abc import Sequence

from swarms_tot.secrets import HIDDEN, Secrets
from swarms_tot.text import brief
from swarms_tot.workdir.diffs import Change, Content

_COMMENT = r"\s*(?:#|//|\{?/\*|\*|--|;|%|<!--|\(\*|\[|\(|\.\.\.|…)"
_STANDS_FOR_CODE = re.compile(
    rf"(?={_COMMENT})(?:(?=.*(?:\.\.\.|…))"
    r".*\b(?:rest|remain\w*|existing|unchanged|same|others?|previous|original|more|etc)\b"
    r"|.*\b(?:rest|remainder) of (?:the |your )?(?:\w+ )?(?:file|code|module|class|function|method|implementation)"
    r"|.*\b(?:rest|remaining|other|existing|everything else|previous|original)\b.{0,50}"
    r"\b(?:unchanged|the same|as before|as is|omitted|here\W*$)"
    r"|.*\b(?:omitted|truncated|elided) for brevity"
    r"|\W*(?:keep )?(?:the )?(?:unchanged|existing code|same as before)\W*$)",
    re.I,
)
_ONLY_DOTS = re.compile(rf"(?={_COMMENT})\W*(?:\.\.\.|…)\W*$")


def placeholder(old: str, new: str, typed: str) -> str | None:
    """The complaint, if a comment that the model has `typed` stands in the new text for code of the old."""
    was, now = ([line.strip() for line in text.splitlines()] for text in (old, new))
    gone, added = set(was) - set(now) - {""}, sorted(set(now) - set(was))
    lost = sum(line in gone for line in was)
    for line in added if lost >= 2 else ():
        is_one = _STANDS_FOR_CODE.match(line[:300]) or (lost >= len(added) + 8 and _ONLY_DOTS.match(line[:300]))
        if is_one and line in typed:
            return (
                f"{brief(line)} would stand in the file in place of {lost} real lines. "
                "Write all of the code out, or change only a part with edit_file."
            )
    return None


def loss_in(changes: Sequence[Change], typed: str, secrets: Secrets) -> str | None:
    """The complaint, if a tool that was given this text has put a comment in place of code, or a mark of a secret."""
    texts = [(_text(before), _text(after)) for _, before, after in changes]

    def hidden(text: str) -> int:
        return secrets.scrub(text).count(HIDDEN) - text.count(HIDDEN)

    gains_a_mark = HIDDEN in typed and any(new.count(HIDDEN) > old.count(HIDDEN) for old, new in texts)
    if gains_a_mark and any(hidden(new) < hidden(old) for old, new in texts):
        return f"{HIDDEN} stands for a secret, which would be lost. Change only the text around it."
    return next(filter(None, (placeholder(old, new, typed) for old, new in texts)), None)


def _text(content: Content | None) -> str:
    return content.data.decode(errors="replace") if content and b"\0" not in content.data else ""
