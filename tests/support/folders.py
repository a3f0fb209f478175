"""Folders written and read as dictionaries."""

import os
import shutil
import subprocess
from typing import NamedTuple


class Link(NamedTuple):
    target: str


class Script(NamedTuple):
    data: bytes


def put(folder, files):
    """None deletes. Whatever is in the way is removed."""
    for name, content in files.items():
        path = folder / name
        for parent in reversed(path.relative_to(folder).parents[:-1]):
            if (folder / parent).is_symlink() or (folder / parent).is_file():
                (folder / parent).unlink()
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
        if content is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Link):
            path.symlink_to(content.target)
        elif isinstance(content, Script):
            path.write_bytes(content.data)
            path.chmod(0o755)
        elif content is not None:
            path.write_bytes(content)


def held(folder):
    files = {}
    for top, folders, names in os.walk(folder):
        for path in (folder / top / name for name in folders + names):
            name = path.relative_to(folder).as_posix()
            if path.is_symlink():
                files[name] = Link(os.readlink(path))
            elif path.is_file():
                files[name] = Script(path.read_bytes()) if path.stat().st_mode & 0o100 else path.read_bytes()
    return files


def git(folder, *args, feed=None):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *args], cwd=folder, input=feed, check=True, capture_output=True)


def commit(folder):
    for command in (["init"], ["add", "."], ["commit", "-m", "All"]):
        git(folder, *command)


def given_back(copy):
    snapshot = copy.keep()
    copy.release(kept=True)
    return snapshot


def edited(store, files, snapshot=None):
    with store.lend(snapshot or store.base) as copy:
        put(copy.path, files)
        return given_back(copy)


def seen(store, snapshot=None):
    with store.lend(snapshot or store.base) as copy:
        return held(copy.path)
