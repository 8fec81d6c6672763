"""A step's cache key covers exactly the code that the step imports."""

import ast
import pkgutil
import shutil
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

import rolecast.pipeline
from rolecast.execution import code_digest
from rolecast.execution.code_digest import CodeIndex, get_library_version
from rolecast.execution.steps import Step

PACKAGE_DIRECTORY = Path(rolecast.__file__).parent
MODULE_PATHS = {
    ".".join(path.relative_to(PACKAGE_DIRECTORY.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE_DIRECTORY.rglob("*.py")
}
STEPS = {
    value
    for module in pkgutil.iter_modules(rolecast.pipeline.__path__, "rolecast.pipeline.")
    for value in vars(import_module(module.name)).values()
    if isinstance(value, Step)
}


@cache
def parse_imports(module_name):
    """The reference implementation: the names that a module imports at run time, from its syntax tree."""
    names, pending = set(), [ast.parse(MODULE_PATHS[module_name].read_bytes())]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
            pending += ast.iter_child_nodes(node)
    return names


def find_imported_modules(module_name):
    modules, pending = {module_name}, [module_name]
    while pending:
        new_modules = (parse_imports(pending.pop()) & MODULE_PATHS.keys()) - modules
        modules |= new_modules
        pending += new_modules
    return modules


@pytest.fixture
def package_copy(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__", "*.labeller")
    return shutil.copytree(PACKAGE_DIRECTORY, tmp_path / "rolecast", ignore=ignore)


@pytest.fixture
def keys_after_edit(package_copy, monkeypatch):
    """A function from a file's path to every step's key while that file is modified."""

    def compute_keys(path=None):
        copy = package_copy / path.relative_to(PACKAGE_DIRECTORY) if path else None
        if copy:
            copy.write_bytes(path.read_bytes() + b"\n# Edited.\n")
        monkeypatch.setattr(code_digest, "_INDEX", CodeIndex(package_copy))
        keys = {step: step.compute_key() for step in STEPS}
        if copy:
            shutil.copyfile(path, copy)
        return keys

    return compute_keys


def test_editing_any_imported_module_changes_the_key(keys_after_edit):
    original_keys = keys_after_edit()
    dependencies = {step: find_imported_modules(step.module) for step in STEPS}
    assert {"analyze", "align", "label", "project", "train", "global", "refine"} <= {step.name for step in STEPS}
    for module_name in set().union(*dependencies.values()):
        keys = keys_after_edit(MODULE_PATHS[module_name])
        stale_steps = [
            step for step in STEPS if module_name in dependencies[step] and keys[step] == original_keys[step]
        ]
        assert not stale_steps, module_name


@pytest.mark.parametrize(
    ("path", "step_name", "is_dependency"),
    [
        ("projection/best.py", "project", True),
        ("labellers/bundled/en.roles.gz", "label", True),
        ("projection/best.py", "analyze", False),
        ("labellers/labeller.py", "analyze", False),
        ("labellers/labeller.py", "align", False),
        ("report/lexicon.py", "train", False),
        ("review_server/pair_edits.py", "refine", False),
        ("api/transfer.py", "refine", False),
    ],
)
def test_only_dependencies_affect_the_key(keys_after_edit, path, step_name, is_dependency):
    [step] = (step for step in STEPS if step.name == step_name)
    assert (keys_after_edit(PACKAGE_DIRECTORY / path)[step] != keys_after_edit()[step]) == is_dependency


def test_upgrading_a_library_changes_the_keys_of_the_steps_that_import_it(keys_after_edit, monkeypatch):
    original_keys = keys_after_edit()
    monkeypatch.setattr(
        code_digest, "get_library_version", lambda name: "99" if name == "ctranslate2" else get_library_version(name)
    )
    changed_steps = {step.name for step, key in keys_after_edit().items() if key != original_keys[step]}
    assert "align" in changed_steps
    assert "analyze" not in changed_steps


def test_every_installed_library_has_a_known_version():
    _, libraries = CodeIndex(PACKAGE_DIRECTORY).find_dependencies("rolecast.pipeline.transfer")
    assert {"numpy", "sklearn", "spacy"} <= libraries
    assert not [name for name in libraries if find_spec(name) and get_library_version(name) is None]


def test_every_import_form_is_followed(tmp_path):
    sources = {
        "__init__": "from toy import lazy_export\n",
        "step": (
            "import os, toy.plain as plain\n"
            "from toy import (\n    first,  # unused\n    second as alias,\n)\n"
            "if TYPE_CHECKING:\n    from toy import types_only\n\n    import unused_library\n"
            "def run(name):\n    from . import relative\n    import numpy.linalg\n"
            '    import_module(f"toy.plugins.{name}")\n'
        ),
    }
    expected = {"step", "plain", "first", "second", "relative", "plugins/csv"}
    (tmp_path / "toy" / "plugins").mkdir(parents=True)
    for name in expected | {"__init__", "lazy_export", "types_only", "unused", "alias"}:
        (tmp_path / "toy" / f"{name}.py").write_text(sources.get(name, ""))
    modules, libraries = CodeIndex(tmp_path / "toy").find_dependencies("toy.step")
    assert modules == {"toy", "toy.plugins", *(f"toy.{name}".replace("/", ".") for name in expected)}
    assert libraries == {"numpy"}
