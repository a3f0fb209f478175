"""A test that is skipped by its own text, and one that the source could have skipped."""

import pytest

from swarms_tot.workdir.protection.skips import skips_itself

TEST = "def test_a():\n    assert calc.add(1, 1) == 2\n"
HAS = "try:\n    import {}\n    HAS = True\nexcept ImportError:\n    HAS = False\n"
HAS += "@pytest.mark.skipif(not HAS, reason='')\n"
NAMES = ["tests/test_x.py::test_a", "tests/test_x.py::test_a[a b]", "test_x.test_a"]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("text", "is_own"),
    [
        (TEST, False),
        ("@pytest.mark.skip\ndef test_b(): pass\n" + TEST, False),
        ("@pytest.mark.xfail(reason='calc is wrong', strict=True)\n" + TEST, True),
        ("@pytest.mark.skipif(\n    sys.version_info < (4,),\n    reason='',\n)\n@slow\n" + TEST, True),
        ("@pytest.mark.skipif(sys.platform and calc.OFF, reason='')\n" + TEST, False),
        ("from calc import OFF\n@pytest.mark.skipif(OFF, reason='')\n" + TEST, False),
        ("needs = pytest.mark.skipif(not shutil.which('x'), reason='')\n@needs\n" + TEST, True),
        ("needs = pytest.mark.skipif(not hasattr(calc, 'x'), reason='')\n@needs\n" + TEST, False),
        ("pytestmark = pytest.mark.skipif(os.name == 'nt', reason='')\n" + TEST, True),
        (HAS.format("numpy") + TEST, True),
        (HAS.format("calc.fast") + TEST, False),
        (TEST + "    np = pytest.importorskip('numpy')\n", True),
        (TEST + "    pytest.importorskip('calc.fast')\n", False),
        (TEST + "    if not os.environ.get('DB'):\n        pytest.skip('No database')\n", True),
        ("@pytest.mark.skipif(os.name, '')\n" + TEST + "    if calc.OFF:\n        pytest.skip()\n", False),
        ("def test_a():\n    try:\n        calc.add()\n    except ImportError:\n        pytest.skip()\n", False),
    ],
)
def test_python(name, text, is_own):
    assert skips_itself(name, [text], {"calc"}) == is_own


@pytest.mark.parametrize(
    ("name", "text", "is_own"),
    [
        ("test_x.Later.test_a", "@unittest.skip('Not yet')\nclass Later(TestCase):\n    def test_a(self): 1\n", True),
        ("sums > adds 1.5", "  it.skip('adds 1.5', async () => {\n    add();\n  });\n", True),
        ("adds", "test('adds', { skip: process.platform === 'linux' }, (t) => add());\n", True),
        ("adds", "test('adds', { skip: !calc.add }, () => {});\n", False),
        ("skips a line", "test('skips a line', (t) => calc.add(t));\n", False),
        ("app.CalcTest.adds()", '    @Test\n    @Disabled("Later")\n    void adds() {\n        add();\n    }\n', True),
        ("app.CalcTest.adds", "    @Test\n    void adds() {\n        assumeTrue(Calc.on);\n    }\n", False),
        (
            "TestAdd",
            'func TestAdd(t *testing.T) {\n\tif testing.Short() {\n\t\tt.Skip("Slow")\n\t}\n\tAdd()\n}\n',
            True,
        ),
        ("TestAdd", "func TestAdd(t *testing.T) {\n\tif !Ready() {\n\t\tt.Skip()\n\t}\n}\n", False),
    ],
)
def test_other_runners(name, text, is_own):
    assert skips_itself(name, [text], {"calc"}) == is_own


def test_another_test_of_its_name_does_not_excuse_it():
    assert not skips_itself(NAMES[0], ["@pytest.mark.skip\n" + TEST, TEST], {"calc"})
