"""The file tools, on real folders."""

import asyncio
import codecs
import os
import pickle
import re
import subprocess
import sys

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from swarms_tot import tools
from swarms_tot.errors import SettingsError, ToolError
from swarms_tot.roles.tool import Tool
from swarms_tot.tools import files
from swarms_tot.tools.files import edit_file, list_files, read_file, search_files, write_file
from tests.support.folders import Link, Script, held, put


@pytest.fixture
def folder(tmp_path):
    put(tmp_path, {"outside/secret": b"hunter2", "project/src/app.py": b"def f():\n    return 1\n\nX = 1\n"})
    folder = tmp_path / "project"
    put(folder, {".env": b"hunter2", "src/.env.local": b"hunter2", ".git/config": b"hunter2", "image": b"\0return"})
    put(folder, {"out": Link("../outside"), "leak": Link("../outside/secret"), "keys": Link(".env")})
    put(folder, {"dangling": Link("../outside/new")})
    return folder


def test_they_are_picklable_tools_that_hide_the_folder(folder):
    offered = [Tool(function, has_workdir=True) for function in pickle.loads(pickle.dumps(tools.file_tools()))]
    assert [tool.name for tool in offered] == ["list_files", "search_files", "read_file", "write_file", "edit_file"]
    assert not any("workdir" in str(tool.offer) for tool in offered)
    assert asyncio.run(offered[0].prepare("", folder)[1]()) == "image\nsrc/app.py"
    with pytest.raises(SettingsError, match="Name the folder with workdir"):
        Tool(read_file)


def test_importing_them_is_light():
    code = "import sys; from swarms_tot import tools; tools.MCPServer('x'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"mcp", "swarms", "litellm", "httpx2"} & set(loaded)


@pytest.mark.parametrize(
    "path",
    [
        *("../outside/secret", "src/../../outside/new", "out/secret", "out/new", "leak", "dangling", "keys"),
        *(".env", "src/../.ENV", "src/.env.local", ".git/config", "{}/../outside/secret", "a\0b"),
    ],
)
def test_they_stay_inside_and_away_from_secrets(folder, path):
    before = held(folder.parent)
    for tool, args in [(read_file, ()), (list_files, ()), (write_file, ("x",)), (edit_file, ("hunter", "x"))]:
        with pytest.raises(ToolError, match=r"outside|private|cannot be used"):
            tool(path.format(folder), *args, workdir=folder)
    assert search_files("hunter", workdir=folder) == "[No matches.]"
    assert held(folder.parent) == before


def test_searching_and_listing(folder, monkeypatch):
    assert search_files("return", workdir=folder) == "src/app.py:2:     return 1"
    assert search_files("x = ", "src/app.py", workdir=folder) == "src/app.py:4: X = 1"
    assert search_files(r"^def \w+\(", regex=True, workdir=folder) == search_files("f(", workdir=folder)
    for pattern in ("*.py", "app.py", "**/*.py", "src/**/*.py"):
        assert list_files(pattern=pattern, workdir=folder) == "src/app.py"
    monkeypatch.setattr(files, "SEARCH_SECONDS", 0.05)
    put(folder, {"slow": b"a" * 60 + b"!"})
    with pytest.raises(ToolError, match="took too long"):
        search_files("(a|aa)+$", regex=True, workdir=folder)


def test_pages_add_up_to_the_whole(folder):
    text = "".join(f"line {i}\n" for i in range(2000)) + "x" * 20_000 + "\nend"
    put(folder, {"long": text.encode()})
    read, where = "", {}
    while note := re.search(r"(\n\[The line goes|\[Lines).*\]\Z", page := read_file("long", workdir=folder, **where)):
        assert len(page) < 8000
        read += page[: note.start()]
        where = {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", note[0])}
    assert read + page == text
    first = search_files("line", workdir=folder)
    skip = int(re.search(r"skip=(\d+)", first)[1])
    assert (len(first) < 8000, first.count("\n")) == (True, skip)
    assert search_files("line", skip=skip, workdir=folder).startswith(f"long:{skip + 1}: line {skip}\n")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (b"", "latin-1")],
)
def test_a_file_keeps_its_endings_encoding_and_mode(folder, ending, mark, encoding):
    def saved(text):
        return Script(mark + text.replace("\n", ending).encode(encoding))

    put(folder, {"f": saved("é\ntwo\nthree\n")})
    assert read_file("f", workdir=folder) == "é\ntwo\nthree\n"
    assert edit_file("f", "\ntwo\nthree", "\n\\1\n2\n3", workdir=folder) == "Edited f at line 1."
    assert held(folder)["f"] == saved("é\n\\1\n2\n3\n")
    write_file("f", "à\nb\n", workdir=folder)
    assert held(folder)["f"] == saved("à\nb\n")


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"a\nb\nx;\r\nc\n", "x", "y\nz", b"a\nb\ny\r\nz;\r\nc\n"),
        (b"x\ny;\r\nc\n", "x\ny", "z", b"z;\r\nc\n"),
        (b"x\na\r\nb\n", "x", "y\na", b"y\na\na\r\nb\n"),
    ],
)
def test_of_mixed_endings_each_stays_where_it_was(folder, before, old, new, after):
    put(folder, {"f": before})
    edit_file("f", old, new, workdir=folder)
    assert held(folder)["f"] == after
    put(folder, {"f": (before + b"\r\n\n") * 200})
    edit_file("f", old, new, replace_all=True, workdir=folder)
    assert held(folder)["f"] == (after + b"\r\n\n") * 200


def test_an_edit_touches_only_what_it_replaces(folder):
    write_file("new/deep/f", "a\r\nb\na\n", workdir=folder)
    edit_file("new/deep/f", "a", "c", replace_all=True, workdir=folder)
    assert held(folder)["new/deep/f"] == b"c\r\nb\nc\n"


@pytest.mark.parametrize(
    ("tool", "args", "said"),
    [
        (read_file, ["app.py"], "Did you mean 'src/app.py'"),
        (read_file, ["src"], "is a folder"),
        (read_file, ["src/app.py", 9], "from 1 to 4"),
        (read_file, ["image"], "binary"),
        (read_file, ["pipe"], "binary"),
        (write_file, ["src/app.py/x", ""], "a file where a folder should be"),
        (edit_file, ["src/app.py", "1", "2"], "2 times, at lines 2, 4"),
        (edit_file, ["src/app.py", "\treturn 1", "2"], "nearest text is at line 2:\n    return 1"),
        (edit_file, ["src/app.py", "", "2"], "use write_file"),
        (search_files, ["f(", ".", "*", True], "set regex to false"),
    ],
)
def test_an_error_says_how_to_mend_the_call(folder, tool, args, said):
    os.mkfifo(folder / "pipe")
    before = held(folder)
    with pytest.raises(ToolError, match=said) as caught:
        tool(*args, workdir=folder)
    assert (str(folder) in str(caught.value), held(folder)) == (False, before)


@pytest.mark.parametrize(
    ("words", "encoding"), [("表示ソフト", "shift_jis"), ("Привет и мир", "cp1251"), ("żółty", "cp1250")]
)
def test_an_unknown_encoding_is_shown_as_escapes_and_keeps_its_bytes(folder, words, encoding):
    text = f"# {words}\r\nx = '\\xff'\ny = 1  # {words}\r\n"
    put(folder, {"f": text.encode(encoding)})
    shown = read_file("f", workdir=folder)
    assert shown.isascii() and "\\x" in shown.partition("\n")[0]
    edit_file("f", "y = 1", "y = 2", workdir=folder)
    write_file("f", shown.replace("y = 1", "y = 2") + "z\n", workdir=folder)
    assert held(folder)["f"] == (text.replace("y = 1", "y = 2") + "z\r\n").encode(encoding)
    with pytest.raises(ToolError, match="encoding is unknown"):
        edit_file("f", "z", "é", workdir=folder)


@pytest.mark.parametrize("is_known", [True, False])
def test_a_key_survives_a_model_that_cannot_write_it(folder, monkeypatch, is_known):
    key = "sk-made-up-0123456789"
    text = f'KEY = "{key}"\nCSS = "p[hidden]"\nN = 1\n'
    put(folder, {"f": text.encode()})
    if is_known:
        monkeypatch.setenv("OPENAI_API_KEY", key)
        assert key not in read_file("f", workdir=folder) + search_files("KEY", workdir=folder)
        assert search_files("sk-made", workdir=folder) == "[No matches.]"
        with pytest.raises(ToolError, match="would be lost"):
            write_file("f", 'KEY = ""\nCSS = "p[hidden]"\n', workdir=folder)
    write_file("f", 'KEY = "[hidden]"\nCSS = "p[hidden]"\nN = 2\n', workdir=folder)
    edit_file("f", 'KEY = "[hidden]"', 'TOKEN = "[hidden]"  # Renamed.', workdir=folder)
    assert held(folder)["f"].decode() == f'TOKEN = "{key}"  # Renamed.\nCSS = "p[hidden]"\nN = 2\n'


CODE = "".join(f"def f{n}():\n    return {n}\n\n" for n in range(30))


@pytest.mark.parametrize(
    "comment",
    [
        *("# ... rest unchanged ...", "// ... existing code ...", "/* Rest of the file stays the same */", "# ..."),
        *("    # (other functions as before)", "<!-- omitted for brevity -->", "[... 29 more functions ...]"),
    ],
)
def test_a_comment_cannot_stand_in_for_code(folder, comment):
    put(folder, {"f": CODE.encode()})
    with pytest.raises(ToolError, match=r"in place of 5\d real lines"):
        write_file("f", f"def f0():\n    return -1\n\n{comment}\n", workdir=folder)
    with pytest.raises(ToolError, match="Nothing was written"):
        edit_file("f", CODE[20:], f"\n{comment}\n", workdir=folder)
    assert held(folder)["f"] == CODE.encode()
    write_file("f", f"{CODE}{comment}\n", workdir=folder)
    write_file("f", "# The rest were never called.\ndef f0():\n    return 0\n", workdir=folder)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([b"a", b"b", b"\n", b"\r", b"\x0c", b"\x82", b"\xe9", b"\\x82", b"[hidden]"])))
@example([b"\x82 \\x82 \\x5c \\\x82"])
@example([b"\r\r\na\r\r\n"])
def test_an_edit_or_writing_back_what_was_shown_changes_no_other_byte(tmp_path_factory, pieces):
    folder, data = tmp_path_factory.mktemp("any"), b"first\nmiddle" + b"".join(pieces)
    put(folder, {"f": data})
    write_file("f", read_file("f", workdir=folder).replace("first", "second"), workdir=folder)
    edit_file("f", "middle", "last", workdir=folder)
    assert held(folder)["f"] == data.replace(b"first", b"second").replace(b"middle", b"last")
