"""The marks that models put around their thinking."""

import re

NAMES = r"think(?:ing|_fast|_faster)?|thought|reasoning|scratchpad"
_TAG = rf"(?:\w{{1,20}}[:|])?(?:{NAMES})(?::\w{{1,20}})?"

# The opening mark may have been part of the prompt, so each of these closing marks counts on its own.
_PAIRS = {
    rf"<(?P<tag>{_TAG})>": rf"</{_TAG}>",
    r"\[THINK\]": r"\[/THINK\]",  # Mistral
    "◁think▷": "◁/think▷",  # Kimi
    r"<\|open\|>think<\|sep\|>": r"<\|close\|>think<\|sep\|>",  # Kimi K3
    r"<\|channel>thought": r"<channel\|>",  # Gemma
    r"<\|START_THINKING\|>": r"<\|END_THINKING\|>",  # Command
    r"<\|inner_prefix\|>": r"<\|inner_suffix\|>",  # Apertus
    r"<\|begin_of_thought\|>": r"<\|end_of_thought\|>",
    r"\Aanalysis(?-i:[A-Z])": r"assistant(?:final|commentary)",  # gpt-oss, once its special tokens are stripped
}
# These close other things too.
_CHANNELS = {
    r"<\|channel\|>analysis<\|message\|>": r"<\|end\|>|<\|start\|>|<\|channel\|>",  # gpt-oss
    r"to=self<\|message\|>": r"<\|eom\|>",  # Muse
    r"<\|content_thinking\|>": r"<\|end_message\|>",  # Inkling
    r"\AHere is my thought process:": r"Here is my response:",  # Granite
    rf"```(?:{NAMES})\n": r"\n```(?!\w)",
}
_CLOSERS = {re.compile(opener, re.I): re.compile(closer, re.I) for opener, closer in (_PAIRS | _CHANNELS).items()}

START = re.compile("|".join(_PAIRS | _CHANNELS), re.I)
END = re.compile("|".join([*_PAIRS.values(), r"<\|channel\|>final"]), re.I)


def end_of_thinking(text: str, start: int) -> int:
    """Where the thinking that opens at `start` ends. If it is never closed, all the rest is thinking."""
    opening, closer = next(
        (match, closer) for opener, closer in _CLOSERS.items() if (match := opener.match(text, start))
    )
    tag = opening.groupdict().get("tag")
    for closing in closer.finditer(text, opening.end()):
        if not tag or _stem(closing[0]) == _stem(tag):
            return closing.end()
    return len(text)


def _stem(tag: str) -> str:
    """Models close `<think>` with `</thinking>`. But `</reasoning>` within it is only a part of a draft."""
    return re.sub(r"ing|[<>/]", "", tag.lower())
