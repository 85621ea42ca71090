"""Checks the conventions that make the source searchable."""

import ast
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]
ONE_FOR_EACH_SYSTEM = {"Tree"}  # only one of these is ever imported


def test_no_two_classes_have_the_same_name():
    places = defaultdict(list)
    for file in [*ROOT.glob("vault_council/**/*.py"), *ROOT.glob("vault_kit/*.py")]:
        for node in ast.parse(file.read_bytes()).body:
            if isinstance(node, ast.ClassDef) and node.name not in ONE_FOR_EACH_SYSTEM:
                places[node.name].append(str(file.relative_to(ROOT)))
    assert len(places) > 100
    assert {name: files for name, files in places.items() if len(files) > 1} == {}
