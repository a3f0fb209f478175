"""Works out which of the machine's files a command sees: the system, toolchains and dependencies."""

import os
import site
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from swarms_tot.sandbox import environment
from swarms_tot.sandbox.policy import Permit, Rules, Sandbox, permit_at
from swarms_tot.workdir import Origin, is_private, is_secret_file, is_source_file

_SYSTEM = """
/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /nix/store /gnu/store /snap /run/current-system
/var/cache/fontconfig /home/linuxbrew/.linuxbrew /System/Library /System/Cryptexes /System/Volumes/Preboot
/Library/Apple /Library/Developer /Library/Frameworks /Library/Java /Applications/Xcode.app /var/select /var/db/timezone
"""
_DEPLOYED = ("/opt", "/usr/src", "/usr/local/src")
"""Beside toolchains, these hold projects, and their secrets."""
# Each is named down to where its tool keeps no credentials.
_IN_HOME = """
.pyenv .local/lib .local/share/uv/python .local/share/uv/tools .local/share/pipx .local/pipx .local/share/virtualenvs
.virtualenvs .cache/pypoetry/virtualenvs .local/share/hatch/env .nvm .volta .bun/bin .deno/bin .local/share/fnm
.local/share/pnpm .cache/node .cache/ms-playwright .cache/puppeteer .rustup .cargo/bin .cargo/registry .cargo/git
.cargo/config.toml go/pkg .cache/go-build .m2/repository .m2/wrapper .gradle/caches .gradle/wrapper .gradle/jdks .sdkman
.nuget/packages .dotnet .rbenv .rvm .gem/ruby .local/share/gem/ruby .asdf .tool-versions .local/share/mise .config/mise
.ghcup .opam .pub-cache/hosted .julia .elan
"""
_BY_VARIABLE = {
    **dict.fromkeys(("PYTHONPATH", "NODE_PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME"), ("",)),
    **dict.fromkeys(("CONDA_PREFIX", "PYENV_ROOT", "NVM_DIR", "GOROOT", "GOCACHE", "JAVA_HOME", "RUSTUP_HOME"), ("",)),
    **dict.fromkeys(("GEM_HOME", "DOTNET_ROOT", "SDKROOT", "SSL_CERT_FILE", "SSL_CERT_DIR"), ("",)),
    "CARGO_HOME": ("bin", "registry", "git", "config.toml"),
    "GOPATH": ("pkg",),
}
_SETTINGS = """
etc/environment etc/pip.conf etc/npmrc pip.conf config.toml bin/activate etc/conda/activate.d/*.sh conda-meta/state
"""
_TEMPORARY = [Path(path).resolve() for path in ("/tmp", "/var/tmp")]
_MAX_HOPS = 40


class FileView(NamedTuple):
    rules: Rules
    """For real paths, with no link in them."""
    links: dict[Path, str]
    """The links on the way to those, where the rules alone would not show them."""

    @property
    def settings(self) -> list[Path]:
        """The files that tools need, and in which people also put keys."""
        places = [Path("/"), *(place for place, permit in self.rules.items() if permit is Permit.BORROW)]
        files = (file for place in places for glob in _SETTINGS.split() for file in place.glob(glob))
        return [*files, *(place for place in places if place.name == "config.toml")]


def view_for(
    sandbox: Sandbox, own: Iterable[Path], origin: Origin, named: Iterable[str], env: Mapping[str, str]
) -> FileView:
    """`own` are the command's folders. `named` are words that the user wrote, and `env` variables that they gave."""
    home, folder = Path.home().resolve(), origin.folder
    rules: Rules = {}
    links: dict[Path, str] = {}
    # No toolchain, though it may be on the PATH.
    too_wide = {up for place in (home, folder, *_TEMPORARY) if place for up in (place, *place.parents)}

    def allow(paths: Iterable[str | os.PathLike[str]], permit: Permit, asked: bool = False) -> list[Path]:
        found = {path: Path(os.path.realpath(path)) for path in paths if os.path.isabs(path) and os.path.exists(path)}
        added = []
        for path, real in sorted(found.items(), key=lambda pair: pair[1]):
            if asked or real not in too_wide:
                links.update(_links_on_the_way(Path(path)) if str(real) != os.fspath(path) else ())
                if asked or not permit_at(real, rules).is_real:
                    rules[real] = permit
                    added.append(real)
        return added

    for path in filter(os.path.exists, _SYSTEM.split()):
        rules[Path(path).resolve()] = Permit.READ
        links.update(_links_on_the_way(Path(path)))
    rules |= dict.fromkeys(_private_settings(), Permit.HIDDEN)
    rules |= {place: Permit.EMPTY for place in (*_TEMPORARY, home) if place.is_dir() and place != place.parent}
    links.update(_links_on_the_way(Path.home()))
    if folder and folder not in rules and folder != folder.parent:
        # From as high up as can be, so that a write beside the project is refused, and not merely lost.
        top = next((place for place in (folder, *folder.parents) if rules.get(place.parent) is Permit.EMPTY), folder)
        rules[top] = Permit.HIDDEN
    borrowed = allow([*origin.linked, *_toolchains(home, folder, named, env)], Permit.BORROW)
    deployed = [place for top in _DEPLOYED for place in Path(top).glob("*") if permit_at(place, rules).is_real]
    for place in [*borrowed, *(place for place in deployed if not place.is_symlink())]:
        with suppress(OSError):
            kept_back = (place / name for name in os.listdir(place) if _is_private(place, name))
            rules |= {path: Permit.HIDDEN for path in kept_back if not path.is_symlink()}
    allow(["/etc/resolv.conf"] if sandbox.network else [], Permit.READ)
    allow([*origin.objects, *sandbox.read], Permit.READ, asked=True)
    allow([*sandbox.write, *own], Permit.WRITE, asked=True)
    return FileView(rules, {link: target for link, target in links.items() if not permit_at(link, rules).is_real})


def _toolchains(home: Path, folder: Path | None, named: Iterable[str], env: Mapping[str, str]) -> Iterator[str | Path]:
    yield from (home / name for name in _IN_HOME.split())
    yield from (sys.prefix, sys.base_prefix, site.getusersitepackages())
    for name, parts in _BY_VARIABLE.items():
        places = (place for given in (os.environ, env) for place in given.get(name, "").split(os.pathsep) if place)
        yield from (path for place in places for part in parts if _is_outside(path := Path(place, part), folder))
    for place in environment.editable_installs(folder):
        if _is_outside(place, folder) or (folder and place.is_relative_to(folder / "build")):
            yield place
    # Node also looks in the folders above a project.
    yield from (above / "node_modules" for above in (folder.parents if folder else ()))

    programs = [Path(entry) for entry in environment.search_path(None, folder).split(os.pathsep)]
    programs += environment.base_pythons(folder)
    programs += map(Path, env.get("PATH", "").split(os.pathsep))
    for word in named:
        path = Path(os.path.normpath((folder or home) / os.path.expanduser(word.partition("::")[0])))
        if word.startswith(("/", "../", "~/")) and _is_outside(path, folder) and _is_code(path):
            yield path
            programs += [path.parent] if path.parent.name == "bin" else []
    for place in dict.fromkeys(programs):
        if place.is_absolute() and os.path.isdir(place) and not _is_system(place):
            yield from _installed_with(place, home)


def _installed_with(programs: Path, home: Path) -> Iterator[Path]:
    """A folder of programs, with the libraries beside it, and the same for the programs that it links to."""
    places = {programs}
    with suppress(OSError), os.scandir(programs) as entries:
        for link in (entry.path for entry in entries if entry.is_symlink()):
            if os.path.dirname(os.readlink(link)):  # Not another name for the program beside it.
                yield Path(link)
            places.add(Path(os.path.realpath(link)).parent)
    for place in places:
        prefix = place.parent
        if place == programs or place.name == "bin":
            yield place
        has_libraries = any(os.path.isdir(prefix / name) for name in ("lib", "libexec"))
        if place.name == "bin" and has_libraries and prefix != home / ".local" and not os.path.exists(prefix / ".git"):
            yield prefix
        yield from (above for above in place.parents if above.name == "node_modules")


def _is_system(place: Path) -> bool:
    """`/usr/local/bin` is not, as it often links to a toolchain that lies elsewhere."""
    return os.path.realpath(place) in ("/usr/bin", "/usr/sbin", "/bin", "/sbin")


def _is_private(place: Path, name: str) -> bool:
    """Of another project, only its code is a dependency."""
    if not is_secret_file(name) or os.path.exists(place / name / "__init__.py"):
        return is_private(name)
    return is_private(name) or any(os.path.exists(place / mark) for mark in ("pyproject.toml", "setup.py", ".git"))


def _is_code(path: Path) -> bool:
    if os.path.isdir(path):
        return any(path.glob("test_*.py"))
    return os.path.isfile(path) and (is_source_file(path) or os.access(path, os.X_OK))


def _is_outside(path: Path, folder: Path | None) -> bool:
    return not (folder and Path(os.path.realpath(path)).is_relative_to(folder))


@cache
def _private_settings() -> list[Path]:
    """What in /etc is not for everyone, such as the hashes of passwords, but is open to this user."""
    found, waiting = [], [os.path.realpath("/etc")]
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if not entry.stat(follow_symlinks=False).st_mode & stat.S_IROTH:
                    found += [Path(entry)] if os.access(entry, os.R_OK) else []
                elif entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
    return found


def _links_on_the_way(path: Path) -> Iterator[tuple[Path, str]]:
    place, rest, hops = Path("/"), list(path.parts), 0
    while rest and hops < _MAX_HOPS:
        step = Path(os.path.normpath(place / rest.pop(0)))
        if os.path.islink(step):
            yield step, (target := os.readlink(step))
            rest[:0], hops = Path(target).parts, hops + 1
        else:
            place = step
