import pytest

from vault_council._outdated.rules.grammars import BY_EXTENSION
from vault_council._outdated.rules.symbols import MAX_SOURCE_BYTES, symbols_defined

# Every `local` is a parameter, a local variable or a use, and so is no definition.
SOURCES = {
    "a.py": (
        "A = 1\ntype B = int\nclass C:\n  d: int\n  def e(self, local):\n    local = 1\n",
        "A B C d e",
    ),
    "a.js": (
        "const a = 1; class B { c = 1; d() { const local = 1 } } exports.e = () => 1",
        "a B c d e",
    ),
    "a.ts": (
        "export const a = 1; interface B { c: 1; d(): void } type E = 1; enum F { G, H = 1 }",
        "a B c d E F G H",
    ),
    "a.tsx": ("function A() { const local = 1; const b = () => <p/> }", "A b"),
    "a.go": (
        "package p\nconst A = 1\nvar (\nb int\n)\ntype C struct{ D int }\n"
        "func (local C) E() { var local int }\n",
        "A b C D E",
    ),
    "a.rs": ("struct A { b: u8 } enum C { D } fn e() { let local = 1; }", "A b C D e"),
    "A.java": ("class A { int b = 1; void c() { int local = 1; } } enum D { E }", "A b c D E"),
    "A.cs": ("class A { int b = 1; int C { get; } void D() { var local = 1; } }", "A b C D"),
    "a.rb": ("module A\nclass B\nC = 1\ndef d\nlocal = 1\nend\nend\nend\n", "A B C d"),
    "a.php": ("<?php class A { const B = 1; public $c; function d($local) {} }", "A B c d"),
    "a.c": ("#define A 1\nstruct B { int c; };\nint *d(void) { struct local x; }", "A B c d"),
    "a.cpp": ("class A { void b(); }; void A::c() {} using D = int;", "A b c D"),
    "a.kt": ("class A {\nval b = 1\nfun c() {\nval local = 1\n}\n}\n", "A b c"),
    "a.swift": ("struct A {\nvar b = 1\nfunc c() -> Int { let local = 1 }\n}\n", "A b c"),
    "a.sh": ("a() { local=1; }\n", "a"),
}


@pytest.mark.parametrize("path", SOURCES)
def test_definitions_are_found_and_local_names_are_not(path):
    source, names = SOURCES[path]
    assert symbols_defined(path, source.encode()) == set(names.split())


def test_every_grammar_has_an_example():
    tried = {BY_EXTENSION["." + path.split(".")[1]] for path in SOURCES}
    assert tried == set(BY_EXTENSION.values())


def test_a_bom_crlf_bad_bytes_and_a_syntax_error_hide_no_other_definition():
    source = b"\xef\xbb\xbfdef a():\r\n  '\xff'\r\nx = = (1)\r\ndef b(): pass\r\n"
    assert {"a", "b"} <= symbols_defined("A.PY", source)


def test_an_unknown_language_and_a_huge_file_define_nothing():
    assert not symbols_defined("a.txt", b"def a(): pass")
    assert not symbols_defined("a.py", b"def a(): pass" + b"\n" * MAX_SOURCE_BYTES)
