"""The embedded model, live."""

import asyncio
import json
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from pydantic import BaseModel

from swarms_tot.engine import Search, Settings
from swarms_tot.errors import ContextWindowError, MissingExtraError, ModelError, SettingsError
from swarms_tot.models import FunctionCall, Request
from swarms_tot.models.functions import function_for
from swarms_tot.models.local import LocalModel, runtime
from swarms_tot.roles import schemas
from swarms_tot.tasks import story
from tests.local.tiny import ENDLESS, NAME, REPO, function, request


def complete(asked, **options):
    return asyncio.run(LocalModel(NAME, **options).complete(asked))


def test_the_converted_model_knows_things_and_its_tokens_are_counted(capfd):
    model = LocalModel(NAME)
    asked = request("What is the capital of France? 1234567 法国 \ud800", temperature=0)
    asyncio.run(model.prepare())
    capfd.readouterr()
    reply = complete(asked)
    assert "Paris" in json.loads(reply.calls[0].arguments)["answer"]
    assert model.count_tokens(asked) == reply.usage.input_tokens
    assert LocalModel("local/not/loaded").count_tokens(asked) >= reply.usage.input_tokens
    assert reply.usage.output_tokens > 0
    assert model.price.of(reply.usage) == 0
    assert capfd.readouterr() == ("", "")


class Chain(BaseModel):
    tags: set[bool]
    next: "Chain | None" = None


@pytest.mark.parametrize(
    "schema", [schemas.proposal_of(2), schemas.EvaluateThought, schemas.ballot_of(3), Chain], ids=lambda s: s.__name__
)
def test_the_reply_fits_the_schema(schema):
    reply = complete(request("Name a fruit.", function_for(schema), temperature=0), max_tokens=120)
    assert schema.model_validate_json(reply.calls[0].arguments, strict=True)


@pytest.mark.parametrize(
    ("shown", "call"),
    [
        ('{"done": true}', FunctionCall("Done", '{"done": true}')),
        ('{"name": "weather", "arguments": {"city": "Rome"}}', FunctionCall("weather", '{"city": "Oslo"}')),
    ],
)
def test_any_of_several_functions_may_be_called(shown, call):
    functions = function("Done", done={"const": True}), function("weather", city={"enum": ["Oslo"]})
    question, answer = {"role": "user", "content": "Go."}, {"role": "assistant", "content": shown}
    assert complete(Request([question, answer] * 2 + [question], functions, temperature=0)).calls == (call,)


def test_a_seed_repeats_a_sample_and_other_samples_differ():
    one, again, other = (complete(request("Say anything.", temperature=5, sample=n), seed=7) for n in (0, 0, 1))
    assert one.output == again.output != other.output


def test_the_cap_of_a_budget_is_kept():
    reply = complete(request("Tell a story.", ENDLESS, max_tokens=16))
    assert (reply.truncated, reply.usage.output_tokens) == (True, 16)


def test_cancelling_stops_the_running_call_and_those_that_wait():
    async def run():
        model = LocalModel(NAME, max_tokens=8000)
        await model.prepare()
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(2):
                await asyncio.gather(*(model.complete(request("Tell a story.", ENDLESS)) for _ in range(8)))
        # Left to run, they would hold the model for a quarter of an hour.
        return await asyncio.wait_for(model.complete(request("Say hello.")), 200)

    assert not asyncio.run(run()).truncated


def test_a_prompt_that_is_too_long_is_a_typed_error():
    with pytest.raises(ContextWindowError, match="the model reads 8192"):
        complete(request("one two " * 5000))


def test_images_are_refused():
    with pytest.raises(ModelError, match="reads only text"):
        complete(request([{"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}]))


def test_the_port_needs_the_key():
    url = urlsplit(runtime.load(REPO).url)
    connection = HTTPConnection(url.netloc, timeout=120)
    connection.request("POST", "/v1/chat/completions", json.dumps({"messages": request("Hi").messages}))
    assert (url.hostname, connection.getresponse().status) == ("127.0.0.1", 401)
    connection.close()


def test_a_damaged_file_is_a_typed_error(tmp_path, capfd):
    (path := tmp_path / "bad.gguf").write_bytes(b"GGUF and then nothing")
    with pytest.raises(ModelError, match="could not load"):
        asyncio.run(LocalModel(f"local/{path}").prepare())
    assert capfd.readouterr() == ("", "")


def test_bad_settings_are_named(tmp_path, monkeypatch):
    with pytest.raises(SettingsError, match="Name a model"):
        LocalModel("local/")
    monkeypatch.setenv("SWARMS_TOT_LOCAL_THREADS", "many")
    with pytest.raises(SettingsError, match="SWARMS_TOT_LOCAL_THREADS"):
        runtime.Runtime(tmp_path)


@pytest.mark.parametrize(
    ("failure", "mend"),
    [
        ("ModuleNotFoundError(name='xllamacpp')", r"swarms-tot\[local\]"),
        ("ImportError('libgomp.so.1: cannot open shared object file')", "apt-get install libgomp1"),
    ],
)
def test_a_missing_library_says_how_to_get_it(failure, mend, tmp_path, monkeypatch):
    (tmp_path / "xllamacpp.py").write_text(f"raise {failure}")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "xllamacpp", raising=False)
    with pytest.raises(MissingExtraError, match=mend):
        asyncio.run(LocalModel("local/not/loaded").prepare())


LEAVES_MID_REPLY = """
import asyncio, signal, sys, threading, time
from swarms_tot.models import FunctionCall, Request
from swarms_tot.models.local import LocalModel
from tests.local.tiny import ENDLESS, NAME, request

model = LocalModel(NAME, max_tokens=8000)
asyncio.run(model.prepare())

async def talk():
    await asyncio.gather(model.complete(request("Go on.", ENDLESS)), return_exceptions=True)

threading.Thread(target=asyncio.run, args=[talk()], daemon=True).start()
time.sleep(1.5)
try:
    signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt:
    print("interrupted", {"litellm", "swarms", "torch"} & set(sys.modules))
"""


def test_ctrl_c_still_works_and_leaving_mid_reply_is_clean():
    runtime.load(REPO)  # So that the child draws no progress bar.
    root = Path(__file__).parents[2]
    child = subprocess.run([sys.executable, "-c", LEAVES_MID_REPLY], cwd=root, capture_output=True, text=True)
    assert (child.returncode, child.stdout, child.stderr) == (0, "interrupted set()\n", "")


def test_a_story_ends_verified():
    words = ["dog", "garden"]
    settings = Settings(**story.settings(words), model_name=NAME, agent_kwargs={"llm_args": {"seed": 1}})
    result = asyncio.run(Search(settings, story.task(words)).run())
    assert (result.verified, result.cost_usd, result.usage_estimated) == (True, 0, False)
    assert [word in step.lower() for word, step in zip(words, result.steps, strict=True)] == [True, True]
