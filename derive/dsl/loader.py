"""Loading proof modules. They are ordinary Python, and may import each other and the bundled lectures."""

from __future__ import annotations

import contextlib
import os
import re
import sys
import traceback
from collections.abc import Iterator
from importlib import import_module
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import CodeType, ModuleType

from derive.dsl.error_hints import suggest_fix
from derive.dsl.module import ProofModule, format_path, is_internal_file
from derive.errors import DeriveError
from derive.messages import Message

PROOFS_DIRECTORY = Path("proofs")

_PACKAGE_PREFIX = "_derive_proofs_"  # followed by the root directory's path, in hexadecimal


def get_bundled_directory() -> Path:
    return Path(import_module("derive.lectures").__path__[0]).resolve()


def find_modules(directory: Path, errors: list[DeriveError], ancestors: tuple[Path, ...] = ()) -> list[Path]:
    """Return the proof modules at or below `directory`, and append to `errors` each directory that is unreadable.

    Files and directories whose names start with _ are helpers. `ancestors` guards against cycles of symbolic links.
    """
    try:
        if (resolved := directory.resolve()) in ancestors or (ancestors and (directory / "pyvenv.cfg").exists()):
            return []
        paths = sorted(path for path in directory.iterdir() if not path.name.startswith(("_", ".")))
        subdirectories = [path for path in paths if path.is_dir()]
    except OSError as error:
        errors.append(DeriveError(Message("module-directory-unreadable", reason=error.strerror), str(directory)))
        return []
    files = [path for path in paths if path.suffix == ".py" and path.name != "conftest.py"]
    nested = [file for path in subdirectories for file in find_modules(path, errors, (*ancestors, resolved))]
    return [path for path in files if path not in subdirectories] + nested


def load_module(path: Path) -> ProofModule:
    """Execute the module at `path`, once per process. Raise any failure as a DeriveError at the user's line."""
    path = path.resolve()
    try:
        if "." in path.stem:
            raise DeriveError(Message("dot-in-module-name"))
        # A module's os.chdir must not change the meaning of relative paths.
        with contextlib.chdir(os.curdir), _redirect_output(), _extend_import_path(path.parent):
            module = import_module(_register_module(path))
    except (Exception, SystemExit) as error:
        raise _locate_user_error(error, path) from None
    return ProofModule.from_namespace(path, vars(module))


class _ProofModuleLoader(SourceFileLoader):
    """Gives one module for each file, under whichever name it is imported, and never uses cached bytecode."""

    def get_code(self, fullname: str) -> CodeType:
        # Python validates a .pyc by mtime in seconds and size, which two quick saves can share.
        return self.source_to_code(self.get_data(self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        path = Path(self.path).resolve()
        is_library = path.stem == "__init__" and _find_root(path.parent) == path.parent
        if is_library or module.__name__ == (canonical_name := _register_module(path)):
            super().exec_module(module)
        else:
            sys.modules[module.__name__] = import_module(canonical_name)


class _ProofModuleFinder(FileFinder):
    """Finds the modules of one directory for `_ProofModuleLoader`."""

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = super().find_spec(fullname, target)
        for location in (spec and spec.submodule_search_locations) or ():
            if _find_root(Path(location)) != Path(location):
                _install_finder(Path(location))
        return spec


def _install_finder(directory: Path) -> None:
    if not _has_finder(directory):
        sys.path_importer_cache[str(directory)] = _ProofModuleFinder(str(directory), (_ProofModuleLoader, [".py"]))


def _has_finder(directory: str | Path) -> bool:
    return isinstance(sys.path_importer_cache.get(str(directory)), _ProofModuleFinder)


def _find_root(directory: Path) -> Path:
    """Return the proofs directory of which `directory` is a subpackage, or else `directory`."""
    for ancestor in (directory, *directory.parents):
        if ancestor.name == PROOFS_DIRECTORY.name:
            return ancestor
        if "." in ancestor.name or (ancestor / "pyproject.toml").exists() or (ancestor / ".git").exists():
            break
    return directory


def _register_module(path: Path) -> str:
    """Create the package of the root directory of `path`, and return the canonical name of its module."""
    root = _find_root(path.parent)
    _install_finder(root)
    package = "derive.lectures" if root == get_bundled_directory() else _PACKAGE_PREFIX + os.fsencode(root).hex()
    if package not in sys.modules:
        spec = ModuleSpec(package, None, is_package=True)
        spec.submodule_search_locations = [str(root)]
        sys.modules[package] = module_from_spec(spec)
    name = ".".join([package, *path.parent.relative_to(root).parts, path.stem])
    return name if path.parent == root else name.removesuffix(".__init__")


@contextlib.contextmanager
def _extend_import_path(directory: Path) -> Iterator[None]:
    """Let `import a` and `import proofs.a` find the modules of `directory`, then free those names for other ones."""
    if directory == get_bundled_directory():
        yield
        return
    root = _find_root(directory)
    _install_finder(directory)
    entries = [
        *map(str, dict.fromkeys([directory, root, *([root.parent] if root.name == PROOFS_DIRECTORY.name else [])]))
    ]
    previous_names = set(sys.modules)
    sys.path += entries  # last, so that a random.py shadows no standard module
    try:
        yield
    finally:
        for name in [name for name in sys.modules.keys() - previous_names if _is_alias(name)]:
            del sys.modules[name]
        for entry in entries:
            if entry in sys.path:
                del sys.path[-1 - sys.path[::-1].index(entry)]


def _is_alias(name: str) -> bool:
    """Whether `name` in `sys.modules` is a proof module or a package of them, under other than its canonical name."""
    spec = getattr(sys.modules[name], "__spec__", None)
    if spec is None or name.startswith((_PACKAGE_PREFIX, "derive.")):
        return False
    return spec.name.startswith(_PACKAGE_PREFIX) or any(map(_has_finder, spec.submodule_search_locations or ()))


@contextlib.contextmanager
def _redirect_output() -> Iterator[None]:
    """Send standard output to standard error, for subprocesses too, so that none of it gets into a report."""

    def flush_output() -> None:
        for stream in filter(None, (sys.__stdout__, sys.stderr)):
            with contextlib.suppress(OSError, ValueError):
                stream.flush()

    flush_output()
    saved_descriptor = os.dup(1)
    try:
        os.dup2(2, 1)
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        flush_output()
        os.dup2(saved_descriptor, 1)
        os.close(saved_descriptor)


def _locate_user_error(error: BaseException, path: Path) -> DeriveError:
    frames = traceback.extract_tb(error.__traceback__)
    user_frames = [
        frame for frame in frames if _has_finder(Path(frame.filename).parent) and not is_internal_file(frame.filename)
    ]
    file, line = (user_frames[-1].filename, user_frames[-1].lineno) if user_frames else (str(path), None)
    text = error.message if isinstance(error, DeriveError) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and _has_finder(Path(error.filename or "").parent):
        file, line, text = str(error.filename), error.lineno, f"{type(error).__name__}: {error.msg}"
    if isinstance(text, Message):
        message = text
    else:
        text = re.sub(rf"(?:{_PACKAGE_PREFIX}[0-9a-f]+|derive\.lectures)\.", "", text)
        text = re.sub(rf"{_PACKAGE_PREFIX}([0-9a-f]+)", lambda match: os.fsdecode(bytes.fromhex(match[1])), text)
        public_names = sys.modules["derive"].__all__
        message = Message("module-exception", error=text, hint=suggest_fix(error, public_names))
    if file != str(path):
        message = Message("imported-module-error", file=format_path(file), line=line, cause=message)
        line = next((frame.lineno for frame in user_frames if frame.filename == str(path)), None)
    return DeriveError(message, format_path(path), line)
