"""Every Python block of the docs runs, and their links lead somewhere."""

import asyncio
import json
import re
import sys
from contextvars import ContextVar
from pathlib import Path
from types import ModuleType

import pytest
from yarl import URL

from docs.reference import generate
from swarms_tot.models import resolve
from swarms_tot.models.provider import transport
from swarms_tot.models.provider.model import ProviderModel
from swarms_tot.testing import ScriptedModel
from tests.support.server import KEY, Server, call, say

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = sorted(generate.FOLDER.glob("*.md"))
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text("utf-8")


@pytest.fixture
def providers(monkeypatch):
    """Models keep their real names, prices and addresses. Only at the socket is a request led to a loopback server."""
    named, complete, post = resolve._named, ProviderModel.complete, transport.post
    script, requests, current = ScriptedModel(), {}, ContextVar("request")

    async def noted(model, request):
        current.set(id(request))
        requests[str(id(request))] = request
        return await complete(model, request)

    async def to_loopback(exchange, headers, body, tls, route):
        route = route[0].with_scheme("http").with_host("127.0.0.1").with_port(URL(server.origin).port), None
        await post(exchange, {**headers, "x-request": str(current.get())}, body, tls, route)

    def handler(seen):
        reply = asyncio.run(script.complete(requests[seen.headers["x-request"]]))
        if not reply.calls:
            return say(reply.text)
        made = reply.calls[0]
        return json.loads(made.arguments) if made.name == seen.function else call(made.name, made.arguments)

    for provider in ("OPENAI", "ANTHROPIC", "GEMINI"):
        monkeypatch.setenv(f"{provider}_API_KEY", KEY)
    monkeypatch.setattr(ProviderModel, "complete", noted)
    monkeypatch.setattr(transport, "post", to_loopback)
    # An embedded model would be downloaded, and has tests of its own.
    monkeypatch.setattr(
        resolve, "_named", lambda spec, *rest: ScriptedModel() if spec.name.startswith("local/") else named(spec, *rest)
    )
    with Server(handler) as server:
        yield


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(text_of(page))], ids=lambda page: page.name)
def test_the_examples_run(page, providers, tmp_path, monkeypatch):
    module = ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", module)
    monkeypatch.chdir(tmp_path)
    text = text_of(page)
    if any("learn.ppo" in block for block in BLOCK.findall(text)):
        pytest.importorskip("torch")
    for block in BLOCK.finditer(text):
        at_its_own_line = "\n" * text.count("\n", 0, block.start(1)) + block[1]
        exec(compile(at_its_own_line, str(page), "exec"), vars(module))


@pytest.mark.parametrize("page", [*PAGES, *REFERENCE, ROOT / "examples/README.md"], ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", text_of(page))):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(path), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_page_is_listed():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text_of(PAGES[0])] == []


def test_the_reference_is_current():
    assert {page.name: text_of(page) for page in REFERENCE} == generate.pages(), (
        "Run: python docs/reference/generate.py"
    )


def test_all_that_is_public_has_a_docstring():
    package = generate.load()
    modules = [package[name] if name else package for names in generate.PAGES.values() for name in names]
    members = [one for module in modules for one in generate.public(module)]
    members += [inner for one in members if one.is_class for inner in generate.public(one)]
    assert len(members) > 300
    assert [one.path for one in members if not one.docstring] == []


def test_the_files_that_the_architecture_names_exist():
    named = re.findall(r"`(\w[\w/]*(?:/|\.py))`", text_of(ROOT / "docs/architecture.md"))
    paths = [
        path.as_posix() + "/" * path.is_dir() for top in ("swarms_tot", "tests") for path in (ROOT / top).rglob("*")
    ]
    assert len(named) > 40
    assert [name for name in named if not ((ROOT / name).exists() or any(p.endswith(f"/{name}") for p in paths))] == []
