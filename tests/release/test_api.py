"""Every name that the latest release made public works from where it was."""

import griffe
import pytest

from tests.release.conftest import ROOT

PUBLIC = {
    "": None,
    "agent": None,
    "checks": None,
    "errors": None,
    "events": None,
    "learn": None,
    "learn.ppo": None,
    "models": None,
    "models.local": None,
    "strategies": None,
    "tasks.crossword": None,
    "tasks.game24": None,
    "tasks.story": None,
    "terminal": None,
    "testing": None,
    "tree": ["Budget", "Mark", "Spend", "Status", "StopReason", "ToolCall", "Usage"],
}
"""Each module, with those of its names that count if not all do."""


def load(folder):
    return griffe.load("swarms_tot", search_paths=[folder], resolve_aliases=True, resolve_external=False)


def breaks(old, new, names=None):
    for name, member in old.members.items():
        if (names and name not in names) or (not member.is_alias and member.is_module):
            member.public = False
    found = griffe.find_breaking_changes(old, new)
    # What an attribute is first set to is no part of a signature.
    return [one.explain() for one in found if one.kind is not griffe.BreakageKind.ATTRIBUTE_CHANGED_VALUE]


@pytest.fixture(scope="module")
def packages(release):
    return load(release), load(ROOT)


@pytest.mark.parametrize("module", PUBLIC)
def test_nothing_public_is_gone_or_changed(packages, module):
    old, new = (package[module] if module else package for package in packages)
    assert breaks(old, new, PUBLIC[module]) == []


def test_a_break_would_be_noticed(release):
    old, new = load(release), load(ROOT)
    del new["agent.tree_of_thoughts.TreeOfThoughts"].members["search"]
    assert any("search" in complaint for complaint in breaks(old, new))
