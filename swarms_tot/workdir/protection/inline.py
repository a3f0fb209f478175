"""Tests that stand among the source, and whether a change leaves old ones as they were."""

import re

from swarms_tot.workdir.diffs import FILE, Content

_RUST_TESTS = re.compile(rb"^#\[(?:cfg\(test\)|test)\](?:\s*[^\n{]*;$|.*?(?:^\}|\Z))\n?", re.MULTILINE | re.DOTALL)
_PYTHON_TESTS = re.compile(
    rb"^(?:@.*\n)*(?:def test\w*\(\)|class Test|class \w+\(.*TestCase).*\n(?:\s.*\n?)*", re.MULTILINE
)
_EXAMPLES = re.compile(rb"""^ *>>> .*\n(?:(?! *(?:>>> |"{3}|'{3})) *\S.*\n)*|^ *//[/!] +assert.*\n""", re.MULTILINE)
_IMPORT = re.compile(rb"\s*(import\b|from \S+ import\b|use |(const|let|var)\b.*\brequire\()")
# What a runner may take for a test or a fixture, though source can look the same.
_LIKE_PYTHON_TEST = re.compile(
    rb"^(( *)(?:@.*fixture.*\n *(?:async )?def |(?:async )?def test).*(?:\n(?:\2 .*|$))*)", re.MULTILINE
)


def only_adds(old: bytes, new: bytes) -> bool:
    """Whether every old line is still there, in order. A new test may need one more name in an import."""
    left = (line.rstrip(b" \t,") for line in new.splitlines())
    return all(line.rstrip(b" \t,") in left for line in old.splitlines() if line.strip() and not _IMPORT.match(line))


def keeps_python_tests(old: bytes, new: bytes) -> bool:
    was, now = ([test.strip() for test in _PYTHON_TESTS.findall(data) if b"assert" in test] for data in (old, new))
    return not was or was == now


def keeps_what_may_test(old: bytes, new: bytes) -> bool:
    """Whether it still has each function that looks like a test or a fixture, and each assertion of a program."""
    tests = (test.strip() for test, _ in _LIKE_PYTHON_TEST.findall(old) if re.search(rb"assert|fixture", test))
    has_main = re.search(rb"\bmain\s*\(|__main__", old)
    assertions = re.findall(rb"\bassert[ (].*\S", old) if has_main else []
    return all(part in new for part in [*tests, *assertions])


def keeps_examples(old: bytes, new: bytes) -> bool:
    """A new example goes last in its docstring, since an earlier one could rebind what the old ones call."""
    was, now = ([b"".join(_EXAMPLES.findall(part)) for part in re.split(rb"\"{3}|'{3}", data)] for data in (old, new))
    if b">>> " not in old:
        return set(_EXAMPLES.findall(old)) <= set(_EXAMPLES.findall(new))
    return all(any(later.startswith(examples) for later in now) for examples in was)


def rust_tests(path: str, content: Content | None) -> bytes:
    return b"".join(_RUST_TESTS.findall(content.data)) if content and path.endswith(".rs") else b""


def with_tests_of(tested: Content | None, source: Content | None, path: str) -> Content | None:
    """Rust keeps a module's tests in its own file."""
    tests = rust_tests(path, tested)
    if tests == rust_tests(path, source) or not source:
        return source
    return Content(FILE, _RUST_TESTS.sub(b"", source.data) + b"\n" + tests)
