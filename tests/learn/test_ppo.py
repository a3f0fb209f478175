"""PPO on a tiny language model that is built on the spot, with the real loop, files and search."""

import asyncio
import itertools
import random
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

pytest.importorskip("torch")

import safetensors.torch
import tokenizers
import torch
import transformers

import swarms_tot
from swarms_tot import Steps, Verdict
from swarms_tot.errors import (
    CallbackError,
    CheckpointError,
    ContextWindowError,
    FormatError,
    ModelNotFoundError,
    SettingsError,
)
from swarms_tot.learn.ppo import Policy, Training, saving, train

TESTS = Path(__file__).parents[1]
COLOURS = ["red", "green", "blue", "pink"]
VOCABULARY = ["<end>", "<unknown>", "say", "and", "the", "tartan", *COLOURS]
TASKS = [" ".join(colours) for colours in itertools.product(COLOURS, repeat=3)]
SETTINGS = Training(batch_size=32, minibatch_size=16, epochs=2, learning_rate=0.01, kl_penalty=0.01)


def verify(task, steps):
    """Step i starts with the task's colour i. Nothing satisfies "tartan"."""
    wanted = task.split()
    if steps[-1].split()[0] != wanted[len(steps) - 1] or wanted[len(steps) - 1] == "tartan":
        return Verdict.invalid("wrong colour")
    return Verdict.solved() if len(steps) == len(wanted) else Verdict.valid(state={"done": (len(steps),)})


def prompt(task, steps):
    return f"say {task.split()[len(steps)]}"


def build(folder, kind="llama", seed=0, chat_template=None):
    """The weights come from Python's generator, so they are the same under any version of torch."""
    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "max_position_embeddings": 64}
    if kind != "gpt2":
        sizes |= {"intermediate_size": 32, "num_key_value_heads": 2, "head_dim": 16}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(VOCABULARY), bos_token_id=0, eos_token_id=0, pad_token_id=None, **sizes
    )
    model, dice = transformers.AutoModelForCausalLM.from_config(config), random.Random(seed)
    for _, weight in sorted(model.named_parameters()):
        if weight.dim() > 1:
            weight.data = torch.tensor([dice.uniform(-0.3, 0.3) for _ in range(weight.numel())]).view_as(weight)
    model.save_pretrained(folder)
    words = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({word: n for n, word in enumerate(VOCABULARY)}, unk_token="<unknown>")
    )
    words.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, eos_token="<end>", chat_template=chat_template
    ).save_pretrained(folder)
    return folder


def fresh(folder, **options):
    return Policy(folder, **{"prompt": prompt, "layers": 2, "rank": 4, "max_tokens": 3, "device": "cpu", **options})


def practise(policy, iterations, **options):
    defaults = {"tasks": TASKS, "verifier": verify, "max_depth": 3, "settings": SETTINGS}
    return train(policy, iterations=iterations, **{**defaults, **options})


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield build(tmp_path_factory.mktemp("model"))
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def trained(model):
    policy = fresh(model)
    return policy, practise(policy, 70, tasks=TASKS + ["tartan red red"] * 16)


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "run.safetensors"
    practise(fresh(model), 1, checkpoint=path)
    return path


def first(policy, task, count=8):
    return list(itertools.islice(policy(task), count))


def share_valid(policy):
    return statistics.mean(bool(verify(task, [step])) for task in COLOURS for step in policy(task))


def untimed(history):
    return [point.model_dump(exclude={"seconds"}) for point in history]


def test_the_reward_rises(model, trained):
    policy, history = trained
    rewards = [point.reward for point in history]
    assert statistics.mean(rewards[:3]) < 0.15 and statistics.mean(rewards[-10:]) > 0.55
    assert share_valid(fresh(model)) < 0.2 and share_valid(policy) > 0.7
    assert history[0].kl == pytest.approx(0, abs=1e-5) and history[-1].kl > 0.5


def test_the_value_tells_a_hopeless_task_from_an_easy_one(trained):
    policy, _ = trained
    assert 0 <= policy.value("tartan") < 0.3
    assert all(0.55 < policy.value(colour) <= 1 for colour in COLOURS)


def test_a_final_step_is_rated_without_a_prompt_after_it(trained):
    def value(task, step):
        return trained[0].value(task, Steps([step], is_final=True))

    assert value("tartan", "red") < value("red", "red") <= 1


def test_a_search_needs_fewer_proposals_after_training(model, trained):
    def proposals(policy):
        agent = swarms_tot.TreeOfThoughts(
            search_algorithm="best_first",
            max_depth=3,
            num_thoughts=2,
            generator=policy,
            evaluator=policy.value,
            verifier=verify,
        )
        results = [agent.search(task) for task in TASKS[::9]]
        assert all(result.llm_calls == 0 for result in results)
        nodes = [node for result in results for node in result.root.walk() if node.depth]
        assert any(node.scored_by == "code" for node in nodes)
        return len(nodes), sum(result.verified for result in results)

    (before, _), (after, solved) = proposals(fresh(model)), proposals(trained[0])
    assert solved == len(TASKS[::9]) and after < before * 2 / 3


def test_the_kl_penalty_holds_the_policy_near_its_start(model):
    def drift(penalty):
        history = practise(fresh(model), 10, settings=SETTINGS.model_copy(update={"kl_penalty": penalty}))
        return statistics.mean(point.kl for point in history[-3:])

    assert drift(5) < drift(0) / 4


@pytest.mark.parametrize("kind", ["llama", "gpt2", "qwen3", "gemma2"])
@pytest.mark.parametrize("layers", [1, 9])
def test_sampling_and_training_see_what_the_plain_model_computes(tmp_path, kind, layers):
    """Padding, the cache, dropped rows and the skipped blocks must change no probability."""
    policy = fresh(build(tmp_path, kind), layers=layers, max_tokens=8, temperature=0.7)
    prompts = [[2, 6], [2, 3, 4, 7, 8], [9]] * 4
    samples, _ = policy._sample(prompts, seed=1)
    assert len({len(reply) for reply in samples.replies()}) > 1
    plain = transformers.AutoModelForCausalLM.from_pretrained(tmp_path)
    for row, (start, reply) in enumerate(zip(prompts, samples.replies(), strict=True)):
        logits = plain(torch.tensor([start + reply])).logits[0, len(start) - 1 : -1]
        one = samples[torch.tensor([row])]
        replayed = policy._network(one.tokens, one.mask, one.acted, one.trunk).logits
        expected = (logits / 0.7).log_softmax(-1)[range(len(reply)), reply]
        assert torch.allclose(replayed, logits, atol=1e-4)
        assert torch.allclose(one.log_probs[one.acted], expected, atol=1e-4)


def test_proposals_depend_on_the_seed_and_not_on_threads(model):
    def ask(policy, colour):
        return first(policy, colour), policy.value(colour)

    alone, shared = fresh(model), fresh(model)
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda colour: ask(shared, colour), COLOURS * 4))
    assert together == [ask(alone, colour) for colour in COLOURS * 4]
    assert first(fresh(model, seed=1), "red") != first(alone, "red")
    assert list(alone("pink red", ["pink"])) != list(alone("pink red", ["pink and"]))


def test_training_forgets_earlier_proposals(model):
    policy = fresh(model)
    before = list(policy("red"))
    practise(policy, 2)
    assert list(policy("red")) != before


def test_prompts_go_through_the_chat_template(tmp_path):
    template = "{% for m in messages %}the {{ m.content }} {% endfor %}{% if add_generation_prompt %}and{% endif %}"
    build(tmp_path, chat_template=template)

    def shown(prompt):
        return " ".join(VOCABULARY[token] for token in fresh(tmp_path, prompt=prompt)._encode("red", ["blue"]))

    messages = [{"role": "system", "content": "pink"}, {"role": "user", "content": "green"}]
    assert shown(lambda task, steps: task) == "the red and"
    assert shown(lambda task, steps: messages) == "the pink the green and"
    assert shown(None).startswith("the red <unknown> blue")


def test_the_verifier_sees_paths_as_in_a_search(model):
    seen = []

    def lenient(task, steps):
        seen.append((len(steps), steps.state, steps.is_final))
        return Verdict.valid(state="begun" if len(steps) == 1 else None)

    history = practise(fresh(model), 4, verifier=lenient)
    assert set(seen) == {(1, None, False), (2, "begun", False), (3, "begun", True)}
    assert not any(point.solved for point in history)


def test_an_async_verifier_trains_alike_and_keeps_one_loop(model):
    loops = set()

    async def verify_later(task, steps):
        loops.add(asyncio.get_running_loop())
        await asyncio.sleep(0)
        return verify(task, steps)

    async def in_a_notebook():
        return practise(fresh(model), 3, verifier=verify_later)

    assert untimed(asyncio.run(in_a_notebook())) == untimed(practise(fresh(model), 3))
    assert len(loops) == 1


def test_it_is_silent_and_leaves_global_state_alone(model, capfd):
    def state():
        torch_state = torch.get_rng_state().tolist(), torch.get_num_threads(), torch.is_grad_enabled()
        return torch_state, random.getstate(), transformers.utils.logging.is_progress_bar_enabled()

    with torch.no_grad():
        before = state()
        policy = fresh(model)
        practise(policy, 1)
        stream = policy("red")
        next(stream)
        assert state() == before
    assert capfd.readouterr() == ("", "")
    practise(policy, 2, progress=True)
    assert [line.split()[0] for line in capfd.readouterr().err.splitlines()] == ["1/2", "2/2"]


def test_a_killed_run_resumes_to_the_same_weights(model, tmp_path):
    path = tmp_path / "new" / "run.safetensors"
    code = "import sys; from tests.learn.test_ppo import *; torch.set_num_threads(1); "
    code += "practise(fresh(sys.argv[1]), 10**6, checkpoint=sys.argv[2], progress=lambda _: print(flush=True))"
    command = [sys.executable, "-c", code, model, path]
    with subprocess.Popen(command, cwd=TESTS.parent, stdout=subprocess.PIPE) as process:
        try:
            assert all(process.stdout.readline() for _ in range(3))
            time.sleep(0.05)
        finally:
            process.kill()
    done = len(saving.read(path)[0].run.history)
    resumed, straight, ran = fresh(model), fresh(model), []
    history = practise(resumed, done + 2, checkpoint=path, progress=ran.append)
    assert [point.number for point in ran] == [done + 1, done + 2]
    assert untimed(history) == untimed(practise(straight, done + 2))
    assert all(map(torch.equal, resumed._network.parameters(), straight._network.parameters()))


def test_a_failed_save_keeps_the_last_one(model, saved, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = Path(shutil.copy(saved, tmp_path))
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(SettingsError, match="No space left"):
        practise(fresh(model), 2, checkpoint=path)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == saved.read_bytes()


def test_a_saved_policy_opens_as_it_was(model, trained, tmp_path):
    policy, path = trained[0], tmp_path / "policy.safetensors"
    policy.save(path)
    policy.save(path)
    moved = shutil.copytree(model, tmp_path / "moved")
    for loaded in (Policy.load(path, prompt, device="cpu"), Policy.load(path, prompt, model=moved, device="cpu")):
        assert (first(loaded, "red"), loaded.value("red")) == (first(policy, "red"), policy.value("red"))
    with pytest.raises(SettingsError, match="prompt function"):
        Policy.load(path)
    with pytest.raises(FormatError, match="other weights"):
        Policy.load(path, prompt, model=build(tmp_path / "other", seed=1))
    with pytest.raises(CheckpointError, match="no training to resume"):
        practise(fresh(model), 1, checkpoint=path)
    with pytest.raises(FormatError, match="no file"):
        Policy.load(tmp_path)


def test_the_sample_of_version_1_opens_and_resumes(model, tmp_path):
    path = shutil.copy(TESTS / "samples" / "policy-v1.safetensors", tmp_path)
    assert share_valid(Policy.load(path, prompt, model=model)) > 0.5
    history = practise(fresh(model, layers=1), 61, checkpoint=path)
    assert len(history) == 61 and history[-1].valid > 0.5


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "damaged"),
        (lambda data: data[:-100], "damaged"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "checksum"),
        (lambda data: data.replace(b"max_depth", b"max_dXpth"), "checksum"),
        (lambda data: data.replace(b'"F32"', b'"I32"', 1), "checksum"),
        (lambda data: b"my shopping list", "not a saved policy"),
        (lambda data: safetensors.torch.save({"weight": torch.ones(2)}), "not a policy's"),
        (lambda data: data.replace(b'"format_version":"1"', b'"format_version":"2"'), "Upgrade"),
    ],
)
def test_a_bad_file_is_refused_and_left_alone(model, saved, tmp_path, spoil, message):
    path, data, policy = tmp_path / "bad", spoil(saved.read_bytes()), fresh(model)
    path.write_bytes(data)
    with pytest.raises(CheckpointError, match=message):
        practise(policy, 2, checkpoint=path)
    with pytest.raises(FormatError, match=message):
        Policy.load(path, prompt)
    with pytest.raises(FormatError, match=message):
        policy.save(path)
    assert path.read_bytes() == data


@pytest.mark.parametrize(
    ("shape", "options", "name"),
    [
        ({}, {"tasks": TASKS[1:]}, "tasks"),
        ({}, {"max_depth": 2}, "max_depth"),
        ({}, {"settings": SETTINGS.model_copy(update={"seed": 5})}, "seed"),
        ({"rank": 2}, {}, "rank"),
        ({"prompt": None}, {}, "prompt"),
    ],
)
def test_the_checkpoint_of_another_run_is_refused(model, saved, shape, options, name):
    data = saved.read_bytes()
    with pytest.raises(CheckpointError, match=f"differs in: {name}"):
        practise(fresh(model, **shape), 2, checkpoint=saved, **options)
    assert saved.read_bytes() == data


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"tasks": []}, SettingsError, "tasks"),
        ({"tasks": "red"}, SettingsError, "tasks"),
        ({"tasks": ["red", None]}, SettingsError, "tasks"),
        ({"max_depth": 0}, SettingsError, "max_depth"),
        ({"settings": {"epochs": 1}}, SettingsError, "Training"),
        ({"verifier": None}, SettingsError, "verifier"),
        ({"verifier": lambda task, steps: True}, CallbackError, "Verdict, not a bool"),
        ({"verifier": lambda task, steps: 1 / 0}, CallbackError, "ZeroDivisionError"),
        ({"verifier": lambda task, steps: Verdict.valid({1})}, CallbackError, "JSON"),
    ],
)
def test_bad_training_input_is_named(model, options, error, message):
    with pytest.raises(error, match=message):
        practise(fresh(model), 1, **options)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"layers": 0}, SettingsError, "layers"),
        ({"temperature": 0}, SettingsError, "temperature"),
        ({"device": "abacus"}, SettingsError, "device"),
        ({"prompt": "say red"}, SettingsError, "prompt must be a function"),
        ({"prompt": lambda task, steps: None}, CallbackError, "must return text"),
        ({"prompt": lambda task, steps: " "}, CallbackError, "no tokens"),
        ({"prompt": lambda task, steps: steps[3]}, CallbackError, "IndexError"),
        ({"prompt": lambda task, steps: "red " * 62}, ContextWindowError, "62 tokens"),
    ],
)
def test_bad_policy_input_is_named(model, options, error, message):
    with pytest.raises(error, match=message):
        fresh(model, **options).value("red")


def test_bad_settings_and_models_are_named(model, tmp_path):
    for settings in ({"learning_rate": float("nan")}, {"batch_size": 0}, {"lr": 1}):
        with pytest.raises(SettingsError, match=next(iter(settings))):
            Training(**settings)
    with pytest.raises(ModelNotFoundError, match="causal language model"):
        Policy(tmp_path)
    torn = shutil.copytree(model, tmp_path / "torn")
    (torn / "model.safetensors").write_bytes(b"torn")
    with pytest.raises(ModelNotFoundError, match="torn"):
        Policy(torn)


@pytest.mark.parametrize("kind", ["bert", "mamba"])
def test_a_model_of_another_design_is_refused(tmp_path, kind):
    with pytest.raises(SettingsError, match="no plain stack"):
        Policy(build(tmp_path, kind))


def test_a_missing_extra_names_its_install_command():
    code = "import sys; sys.modules['torch'] = None; import swarms_tot.learn.ppo"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "MissingExtraError" in run.stderr and 'pip install "swarms-tot[ppo]"' in run.stderr
