"""No module imports itself by way of others, even from inside a function."""

from graphlib import CycleError, TopologicalSorter

import grimp
import pytest


def find_circle(package):
    """The modules of one circle, if any. Type-only imports and `__init__` files don't count."""
    graph = grimp.build_graph(package, exclude_type_checking_imports=True, cache_dir=None)
    files = [module for module in graph.modules if not graph.find_children(module)]
    imports = {module: graph.find_modules_directly_imported_by(module) for module in files}
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        return set(error.args[1])
    return None


def test_the_package_has_no_circle_of_imports():
    assert find_circle("markscheme") is None


@pytest.mark.parametrize(
    ("way_back", "circle"),
    [
        ("import toy_package.first", {"toy_package.first", "toy_package.second"}),
        ("def later():\n    from . import first", {"toy_package.first", "toy_package.second"}),
        ("from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from . import first", None),
        ("from toy_package import exported", None),
    ],
    ids=["at the top", "in a function", "for types", "through a re-export"],
)
def test_a_circle_is_found(tmp_path, monkeypatch, way_back, circle):
    folder = tmp_path / "toy_package"
    folder.mkdir()
    (folder / "__init__.py").write_text("from toy_package.first import exported")
    (folder / "first.py").write_text("import toy_package.second\nexported = 1")
    (folder / "second.py").write_text(way_back)
    monkeypatch.syspath_prepend(tmp_path)
    assert find_circle("toy_package") == circle
