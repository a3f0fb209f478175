"""What a model's code can reach. Each test runs real programs in the real sandbox."""

import json
import os
import socket
import sys
import tomllib
import venv
from contextlib import nullcontext

import pytest

import swarms_tot
from swarms_tot import Sandbox, Workdir, checks
from swarms_tot.errors import SettingsError, ToolError
from swarms_tot.sandbox import Scratch, bubblewrap, run, view
from swarms_tot.tools.files import read_file, search_files, write_file
from swarms_tot.workdir import Snapshots
from tests.support.folders import held


def said(line, workdir=None, **options):
    """All that a shell line prints."""
    return checks.command(f"{line}; exit 1", **options)("task", "", workdir=workdir).reason


@pytest.fixture(params=["workdir", "none"])
def copy_of(request):
    """Gives a check's `workdir` for the project, as it is when this is called."""
    stores = []

    def lend(folder):
        if request.param == "workdir":
            stores.append(Snapshots(Workdir(folder)))
            return stores[-1].lend(stores[-1].base).path
        return None

    yield lend
    for store in stores:
        store.close()


def test_it_reads_and_writes_none_of_the_users_other_files(project, tmp_path, copy_of, monkeypatch):
    folder, home = project({"a": "mine"}), project({".ssh/id": "canary", "notes": "canary"}, tmp_path / "home")
    project({"b": "canary"}, tmp_path / "sibling")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", f"{home}:{tmp_path}:{os.environ['PATH']}")
    places = [folder / "a", folder / "new", tmp_path / "sibling/b", tmp_path / "beside"]
    lines = [f"cat {tmp_path}/sibling/b ~/.ssh/id ~/notes", *(f"echo x > {place} && echo wrote" for place in places)]
    project({"try.sh": "\n".join([*lines, "echo x > ~/notes && echo x > /tmp/x && echo x > a && echo its own"])})
    before = held(folder), held(home), held(tmp_path / "sibling")
    output = said("sh try.sh", copy_of(folder))
    assert "its own" in output and "canary" not in output and "wrote" not in output
    assert (held(folder), held(home), held(tmp_path / "sibling")) == before and not (tmp_path / "beside").exists()


@pytest.mark.parametrize("overlays", [True, False])
def test_dependencies_are_read_and_never_changed(project, copy_of, monkeypatch, overlays):
    folder = project({".gitignore": "vendor\n", "node_modules/dep/x": "one", "vendor/x": "two"})
    venv.create(folder / ".venv", symlinks=True)
    mounts = bubblewrap._mounts
    monkeypatch.setattr(bubblewrap, "_mounts", lambda view, asked: mounts(view, asked and overlays))
    before = held(folder)
    line = "cat node_modules/dep/x vendor/x; python -c 'import sys; print(sys.prefix)'"
    line += "; for f in node_modules/dep/x vendor/x .venv/x; do echo x > $f; done; rm -r node_modules/dep/x"
    output = said(f"{line}; mkdir node_modules/.cache && echo cached", copy_of(folder))
    assert f"onetwo{folder}/.venv" in output and "cached" in output and held(folder) == before


def test_a_link_that_an_attempt_plants_opens_nothing(project, tmp_path):
    other = project({"pyvenv.cfg": "canary", "bin/x": "canary"}, tmp_path / "other")
    with Snapshots(Workdir(project({"a": ""}))) as store, store.lend(store.base) as copy:
        (copy.path / ".venv").symlink_to(other)
        assert "canary" not in said("cat .venv/pyvenv.cfg .venv/bin/x", copy.path)


CLIENT = """
import socket, sys
own = socket.create_server(("127.0.0.1", 0))
socket.create_connection(own.getsockname(), 30)
print("its own server answers")
socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", int(sys.argv[2])))
socket.create_connection(("127.0.0.1", int(sys.argv[1])), 30)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Seatbelt has no loopback of its own")
@pytest.mark.parametrize("network", [False, True])
def test_it_has_no_network_but_its_own_loopback(project, network):
    project({"client.py": CLIENT})
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        output = said(f"python client.py {tcp.getsockname()[1]} {udp.getsockname()[1]}", sandbox=Sandbox(network))
        assert "its own server answers" in output and ("Connection refused" not in output) == network
        for server, take in ((tcp, lambda: tcp.accept()[0].close()), (udp, lambda: udp.recv(1))):
            server.settimeout(30 if network else 0)
            with nullcontext() if network else pytest.raises(BlockingIOError):
                take()


def test_more_can_be_allowed_or_all(project, tmp_path):
    data, out = project({"rows": "canary"}, tmp_path / "data"), project({"log": ""}, tmp_path / "out")
    line = f"cat {data}/rows; echo x > {data}/rows; echo kept > {out}/log"
    assert "canary" in said(line, sandbox=Sandbox(read=[data], write=str(out)))
    assert (held(data), held(out)) == ({"rows": b"canary"}, {"log": b"kept\n"})
    said(line, sandbox=False)
    assert held(data) == {"rows": b"x\n"} and swarms_tot.Sandbox is checks.Sandbox
    for bad in ({"read": ["gone"]}, {"write": 3}, {"network": "no"}):
        with pytest.raises(SettingsError, match=next(iter(bad))):
            Sandbox(**bad)


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap")
@pytest.mark.parametrize("there", [False, True])
def test_with_no_sandbox_to_be_had_the_check_is_refused_at_once(project, tmp_path, monkeypatch, there):
    programs = project({"bwrap": "#!/bin/sh\necho 'bwrap: No permissions to create a new namespace'; exit 1"}, tmp_path)
    (programs / "bwrap").chmod(0o755 if there else 0o644)
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    with pytest.raises(
        SettingsError, match=f"{'No permissions' if there else 'bubblewrap.*-m swarms_tot.sandbox'}.*--no-sandbox"
    ):
        checks.command("true")
    assert checks.command("true", sandbox=False)


SECRETS = {
    "secrets.toml": '[db]\nhost = "localhost"\nport = 5432\nlogin = "CANARY one"\nmore = """CANARY\nCANARY-two"""\n',
    "config/credentials.json": '{"type": "user", "ids": ["CANARY-three"],\n "private_key": "CANARY-four\\n"}',
    "prod.env": "# Was CANARY-five\nexport STRIPE=CANARY-six\nPASSWORD='CANARY'\nA='CANARY 1\nCANARY 2'\n",
    ".npmrc": "//packages.example.com/:_authToken=CANARY-seven\n",
    "tls/site.pem": "-----BEGIN PRIVATE KEY-----\nCANARYeightCANARYeight\nCANARYnine==\n-----END PRIVATE KEY-----\n",
    "local.yaml": "db:\n  password: CANARY-ten\n  url: postgres://me:CANARY-eleven@db/app\n",
    "local_settings.py": 'SECRET_KEY = "CANARY-twelve"\nDEBUG = True\nos.environ["API_KEY"] = "CANARY"\n',
    "app/secrets.py": 'STRIPE: str = "CANARY-thirteen"\n',
    "env.sh": "export STRIPE=CANARY-fourteen\n",
    "wp-config.php": "define('DB_PASSWORD', 'CANARY');",
    "local.yml": 'secret_key_base: CANARY15CANARY\npassword: "a CANARY phrase"\n',
    ".mcp.json": '{"headers": {"Authorization": "Bearer CANARY16CANARY"}}',
    "big.log": "GET /\n" * 40_000 + "token=CANARY17CANARY\nghp_CANARYCANARYCANARY18\n",
}


def test_no_secret_in_an_ignored_file_reaches_a_model(project, copy_of):
    generated = {
        "parser.py": 'token = "Identifier"\npassword = ask()\ntokenizer = "t5-large-v2-en"\nhf_hub_download_again()\n'
    }
    folder = project({".gitignore": "\n".join([*SECRETS, *generated])} | SECRETS | generated)
    copy, names = copy_of(folder), " ".join(SECRETS)
    output = said(f"tail -qn 9 {names} parser.py; tail -qn 9 {names} | tr A-Z a-z", copy)
    assert "canary" not in output.lower() and "DEBUG = True" in output and generated["parser.py"] in output
    if copy:
        assert tomllib.loads((copy / "secrets.toml").read_text())["db"]["host"] == "localhost"
        assert json.loads((copy / "config/credentials.json").read_text())["ids"] == ["[hidden]"]
        assert search_files("canary", workdir=copy) == "[No matches.]" and read_file("parser.py", workdir=copy)
        for name in SECRETS:
            with pytest.raises(ToolError, match="private"):
                read_file(name, workdir=copy)
            with pytest.raises(ToolError, match="private"):
                write_file(name, "", workdir=copy)


def test_nor_does_one_among_the_tools_or_in_a_project_beside_them(project, tmp_path, monkeypatch):
    folder = project({".venv/pyvenv.cfg": "", ".venv/bin/activate": "export API_KEY=CANARY-one\n"})
    project({".venv/pip.conf": "index-url = https://me:CANARY-two@packages.example.com\n"})
    opt = project({"shop/.env": "A=CANARY-three", "tool/data": "a tool's"}, tmp_path / "opt")
    monkeypatch.setattr(view, "_SYSTEM", f"{view._SYSTEM} {opt}")
    monkeypatch.setattr(view, "_DEPLOYED", [opt])
    output = said(f"cat .venv/bin/activate {folder}/.venv/pip.conf {opt}/shop/.env {opt}/tool/data")
    assert "CANARY" not in output and output.count("[hidden]") == 2 and "a tool's" in output


@pytest.mark.parametrize("allowed", [True, False])
def test_a_test_that_needs_the_real_secret_can_have_it_and_not_show_it(project, copy_of, allowed):
    value = "CANARY-0123456789-CANARY"
    folder = project({".gitignore": "secrets.toml", "secrets.toml": f'login = "{value}"'})
    line = f"grep -c CAN.RY secrets.toml; cat secrets.toml; echo {value[:9]}...{value[-9:]}"
    output = said(line, copy_of(folder), sandbox=allowed and Sandbox(read="secrets.toml"))
    assert output.endswith('\n1\nlogin = "[hidden]"[hidden]...[hidden]')


def test_a_failure_that_the_sandbox_caused_names_the_flag_that_helps(project, tmp_path):
    data = project({"rows": ""}, tmp_path / "data")
    folder = project({".env": "A=1", "client.py": CLIENT, "node_modules/x": ""})

    def hint(line, is_sure=True):
        with Snapshots(Workdir(folder)) as store, store.lend(store.base) as copy, Scratch() as scratch:
            words = ["sh", "-c", line]
            ending = run(words, copy.path, store.origin, scratch, sandbox=Sandbox(), timeout=60)
        assert ending.is_hindered == is_sure
        return ending.hindrance

    assert f"--allow-read {data}/rows," in hint(f"python -c \"open('{data}/rows')\"")
    assert f"--allow-read {data}/rows," in hint("cat ../data/rows")
    assert f"--allow-write {data}," in hint(f"echo > {data}/new")
    assert "/bin/" not in hint(f"/bin/sh -c 'echo > {data}/new'")
    assert f"--allow-read {folder}/.env," in hint("cat .env", is_sure=False)
    with socket.create_server(("127.0.0.1", 0)) as server:
        line = "python client.py {0} {0}".format(server.getsockname()[1])
        assert "--allow-network" in hint(line, is_sure=False)
        assert "--allow-network" in hint(f"echo {line}; {line}")
    assert "--allow-network" in hint("echo Network is unreachable; exit 1")
    project({"test_retry.py": "exit('Network is unreachable')"})
    assert "--allow-network" in hint("python test_retry.py", is_sure=False)
    assert (
        hint(f"echo GET /home: not found; cat gone $PWD/gone {data}/gone/too; no-such-program", is_sure=False) is None
    )


def test_usual_tools_work_in_it(project, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    venv.create(project({}) / ".venv")
    uses = "import multiprocessing, os, ssl; multiprocessing.Lock(); os.openpty()"
    assert checks.command(f"python -c '{uses}' && git init && git commit --allow-empty -m One")("task", "")
