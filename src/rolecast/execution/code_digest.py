"""Digests of the code that a module depends on, derived from its import statements.

A digest covers the module, every module of the package that it imports directly or indirectly (inside functions
too), the data files of their packages, and the versions of the third-party distributions that they import.
Imports are matched with regular expressions, since parsing every file would add a second to each command.
"""

import os
import re
import sys
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from typing import NamedTuple

from rolecast.utils.hashing import compute_digest

# Each pattern starts with a literal, which the regular expression engine searches for quickly.
_TYPE_CHECKING_BLOCK = re.compile(r"\nif TYPE_CHECKING:(?:\n(?: .*)?(?=\n))*")
_IMPORT = re.compile(r"\n *(?:from ([\w.]+) import (\([^)]*|.*)|import (.*))")
_DYNAMIC_IMPORT = re.compile(r'import_module\(f"([\w.]+)\.\{')
_IMPORTED_NAME = re.compile(r"#.*|\bas \w+|([\w.]+)")
_VERSION = re.compile(r"\nVersion: (.*)")

_DISTRIBUTION_NAMES = {"cassis": "dkpro-cassis", "iso639": "iso639-lang", "sklearn": "scikit-learn"}
"""For modules whose distribution has another name. ``packages_distributions`` is too slow to call at start-up."""


class _Module(NamedTuple):
    content_hash: str
    imports: frozenset[str]
    """Dotted names. Some name a function or a class instead of a module."""


class CodeIndex:
    """The import graph of the package in ``package_directory``. Each file is read at most once."""

    def __init__(self, package_directory: Path) -> None:
        self._directory, self._package = package_directory, package_directory.name
        self._paths: dict[str, str | None] = {}
        """Each module's source file. None for a namespace package."""
        self._data_paths: dict[str, list[str]] = {}
        self._modules: dict[str, _Module] = {}
        self._digests: dict[str, str] = {}

    def compute_digest(self, module_name: str) -> str:
        """Return a digest of the module ``module_name`` and of everything that it depends on."""
        if module_name not in self._digests:
            module_names, libraries = self.find_dependencies(module_name)
            self._digests[module_name] = compute_digest(
                {name: self._scan_module(name).content_hash for name in module_names},
                {name: get_library_version(name) for name in libraries},
            )
        return self._digests[module_name]

    def find_dependencies(self, module_name: str) -> tuple[set[str], set[str]]:
        """Return the package's modules that ``module_name`` needs, itself included, and the third-party modules."""
        if not self._paths:
            self._index_package(str(self._directory), self._package)
        if module_name not in self._paths:
            raise ValueError(f"module_name={module_name!r} is not a module in {self._directory}")
        module_names, libraries, pending = {module_name}, set[str](), [module_name]
        while pending:
            for name in self._scan_module(pending.pop()).imports - module_names:
                if name in self._paths:
                    module_names.add(name)
                    pending.append(name)
                elif not name.startswith(f"{self._package}."):
                    libraries.add(name.partition(".")[0])
        return module_names, libraries - sys.stdlib_module_names

    def _index_package(self, directory: str, package: str) -> None:
        self._paths[package], self._data_paths[package] = None, []
        for name in sorted(os.listdir(directory)):  # noqa: PTH208
            path = f"{directory}{os.sep}{name}"
            if name.endswith(".py"):
                self._paths[package if name == "__init__.py" else f"{package}.{name[:-3]}"] = path
            elif name != "__pycache__" and not name.startswith("."):
                if any(Path(path).glob("*.py")):
                    self._index_package(path, f"{package}.{name}")
                else:
                    self._data_paths[package].append(path)

    def _scan_module(self, name: str) -> _Module:
        if name not in self._modules:
            path = self._paths[name]
            source = Path(path).read_bytes() if path else b""
            content_hash, imports = sha256(source), set[str]()
            # The root package's exports are lazy, and its only data is the demo's input.
            if name != self._package:
                # Importing a module executes its package, which in turn accounts for the package's data files.
                imports = {name.rpartition(".")[0], *self._find_imports(name, source.decode())}
                for data_path in map(Path, self._data_paths.get(name, ())):
                    for file in filter(Path.is_file, (data_path, *sorted(data_path.rglob("*")))):
                        content_hash.update(file.name.encode())
                        content_hash.update(file.read_bytes())
            self._modules[name] = _Module(content_hash.hexdigest(), frozenset(imports))
        return self._modules[name]

    def _find_imports(self, module_name: str, source: str) -> Iterator[str]:
        source = _TYPE_CHECKING_BLOCK.sub("", "\n" + source.replace("\r\n", "\n"))
        for origin, members, modules in _IMPORT.findall(source):
            if origin.startswith("."):
                level = len(origin) - len(origin.lstrip("."))
                base = module_name.rsplit(".", level - (module_name in self._data_paths))[0]
                origin = f"{base}.{origin[level:]}".rstrip(".")
            names = filter(None, _IMPORTED_NAME.findall(members or modules))
            yield from (origin, *(f"{origin}.{name}" for name in names)) if origin else names
        for package in _DYNAMIC_IMPORT.findall(source):  # Any module of that package may be imported.
            yield from (name for name in self._paths if name.rpartition(".")[0] == package)


@cache
def get_library_version(module_name: str) -> str | None:
    """Return the version of the distribution that provides ``module_name``, or None if it is not installed."""
    try:
        library = distribution(_DISTRIBUTION_NAMES.get(module_name, module_name))
    except PackageNotFoundError:
        return None
    match = _VERSION.search(library.read_text("METADATA") or "")  # Much faster than parsing all of the metadata.
    return match[1] if match else library.version


_INDEX = CodeIndex(Path(__file__).parents[1])


def compute_code_digest(module_name: str) -> str:
    """Return a digest of the Rolecast module ``module_name`` and of everything that it depends on."""
    return _INDEX.compute_digest(module_name)
