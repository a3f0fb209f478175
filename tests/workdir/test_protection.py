"""Which changes count as source, whatever the files are named. No check is run here."""

import pytest

from swarms_tot.workdir import Workdir
from swarms_tot.workdir.diffs import FILE, Change, Content
from swarms_tot.workdir.protection import Guard
from tests.support.folders import put

CALC = {"calc.py": "def add(a, b):\n    return a - b\n"}
ADD = "def add(a, b):\n    return a + b\n"
MAKE = "SOURCES = main.c\ntest:\n\tcc $(SOURCES) && ./a.out\n"
C = {"Makefile": MAKE, "main.c": "int main() { assert(add(2, 3) == 5); }", "old.c": ""}
APP = {"app.py": "print(1)", "want": "2", "want.txt": "2"}


def making(recipe, files):
    return "make test", {**CALC, "Makefile": f"test:\n\t{recipe}\n", **files}


def kind(folder, line, files, path, text):
    put(folder, {name: data.encode() for name, data in files.items()})
    guard = Guard(Workdir(folder), files, line)
    change = Change(path, *(one and Content(FILE, one.encode()) for one in (files.get(path), text)))
    if guard.refused([change]):
        return "refused"
    if guard.without_tests([change]):
        return "source"
    return "for the judge" if guard.without_tests([change], scripts=True) else "test"


@pytest.mark.parametrize(
    "case",
    [
        ("pytest", {"ab_test.py": CALC["calc.py"]}, "ab_test.py", ADD),
        ("pytest", {"api_spec.py": CALC["calc.py"]}, "api_spec.py", ADD),
        ("pytest", {"db.py": "def test_link(a):\n    assert a\nA = 1"}, "db.py", "def test_link(a):\n    assert a\n"),
        ("pytest", {"rates.py": "A = 1", "test_a.py": "import rates"}, "rates.py", "A = 2"),
        ("pytest", {"rates.py": "A = 1", "b.py": "import rates", "test_a.py": "import rates, b"}, "rates.py", "A = 2"),
        ("sh test.sh", {"spell_check.py": "f(1)", "test.sh": 'test "$(python spell_check.py)"'}, "spell_check.py", "2"),
        ("python app.py < in.txt | diff - want", APP, "app.py", "print(2)"),
        (*making("python app.py > out; cmp out want", APP), "app.py", "print(2)"),
        (*making("pytest\nlint:\n\tmypy app/checks.py", {"app/checks.py": CALC["calc.py"]}), "app/checks.py", ADD),
        ("make test", C, "Makefile", MAKE.replace("main.c", "main.c \\\n  add.c -lm")),
    ],
)
def test_source_is_free(tmp_path, case):
    assert kind(tmp_path, *case) == "source"


@pytest.mark.parametrize(
    "case",
    [
        ("python app.py | diff - want", APP, "want", "1"),
        ("python app.py | diff - want.txt", APP, "want.txt", "1"),
        (
            "python check.py",
            {**CALC, "cases.py": "A = [(2, 5)]", "check.py": "import calc, cases"},
            "cases.py",
            "A = []",
        ),
        ("python check.py", {"helpers.py": "def same(a, b): assert a == b"}, "helpers.py", "same = max"),
        ("python check.py", {"check.py": "import fractions"}, "fractions.py", "Fraction = int"),
        ("pytest", {"qa.py": "def test_a(tmp_path):\n    assert f()\n"}, "qa.py", "def test_a(): pass"),
        ("pytest -p plug", {"plug.py": "@fixture\ndef want(): return 5"}, "plug.py", "@fixture\ndef want(): return 1"),
        (
            "python -m unittest qa",
            {"qa.py": "class A(B):\n  def test_a(self):\n    self.assertTrue(f())"},
            "qa.py",
            "1",
        ),
        (*making("sh smoke.sh", {"smoke.sh": "false"}), "smoke.sh", "true"),
        (*making("python smoke.py 2>&1", {"smoke.py": "exit(calc.add(2, 3) != 5)"}), "smoke.py", "pass"),
        (*making("sh all.sh", {"all.sh": "node smoke.js || exit 1", "smoke.js": "throw f()"}), "smoke.js", "1"),
        ("make test", C, "main.c", "int main() {}"),
    ],
)
def test_what_may_be_the_check_proves_nothing(tmp_path, case):
    assert kind(tmp_path, *case) == "for the judge"


@pytest.mark.parametrize(
    "case",
    [
        ("pytest", {"ab_test.py": "def test_a(): f()"}, "ab_test.py", "def test_a(): pass"),
        ("make test", C, "Makefile", MAKE.replace("main.c", "main.c old.c")),
        ("make test", C, "Makefile", MAKE.replace("main.c", "add.c")),
        ("make test", C, "venv/pyvenv.cfg", "home = /"),
        (*making("python check.py | tail", {"check.py": "f()"}), "check.py", "1"),
    ],
)
def test_the_check_itself_is_refused(tmp_path, case):
    assert kind(tmp_path, *case) == "refused"
