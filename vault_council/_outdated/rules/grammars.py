"""Lists the languages whose symbols are known, each with a tree-sitter query for its definitions.

A query captures each name as `@name`. It leaves out parameters and local variables.
"""

import posixpath
from dataclasses import dataclass


@dataclass(frozen=True)
class Grammar:
    module: str
    definitions: str
    function: str = "language"  # the module's function that returns the grammar


def _named(kinds: str) -> str:
    """Returns a query for the `name` field of each of these kinds of node."""
    return "".join(f"({kind} name: (_) @name)" for kind in kinds.split())


_PYTHON = Grammar(
    "tree_sitter_python",
    _named("function_definition class_definition")
    + """
    (module (expression_statement (assignment left: (identifier) @name)))
    (type_alias_statement left: (type (identifier) @name))
    (class_definition body: (block (expression_statement (assignment left: (identifier) @name))))
    """,
)
_EVERY_SCRIPT = (
    _named("function_declaration generator_function_declaration class_declaration")
    + """
    (method_definition name: (property_identifier) @name)
    (program (_ (variable_declarator name: (identifier) @name)))
    (export_statement (_ (variable_declarator name: (identifier) @name)))
    (variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)])
    (pair key: (property_identifier) @name value: [(arrow_function) (function_expression)])
    (assignment_expression
      left: (member_expression property: (property_identifier) @name)
      right: [(arrow_function) (function_expression)])
    """
)
_JAVASCRIPT = Grammar(
    "tree_sitter_javascript",
    _EVERY_SCRIPT + "(field_definition property: (property_identifier) @name)",
)
_TYPED_SCRIPT = _EVERY_SCRIPT + _named(
    """
    abstract_class_declaration interface_declaration type_alias_declaration enum_declaration
    enum_assignment enum_body function_signature method_signature abstract_method_signature
    property_signature public_field_definition
    """
)
_TYPESCRIPT = Grammar("tree_sitter_typescript", _TYPED_SCRIPT, "language_typescript")
_TSX = Grammar("tree_sitter_typescript", _TYPED_SCRIPT, "language_tsx")
_GO = Grammar(
    "tree_sitter_go",
    _named(
        """
        function_declaration method_declaration method_elem type_spec type_alias field_declaration
        const_spec
        """
    )
    + """
    (source_file (var_declaration (var_spec name: (_) @name)))
    (source_file (var_declaration (var_spec_list (var_spec name: (_) @name))))
    """,
)
_RUST = Grammar(
    "tree_sitter_rust",
    _named(
        """
        function_item function_signature_item struct_item enum_item enum_variant union_item
        trait_item type_item const_item static_item mod_item macro_definition field_declaration
        """
    ),
)
_JAVA = Grammar(
    "tree_sitter_java",
    _named(
        """
        class_declaration interface_declaration enum_declaration enum_constant record_declaration
        annotation_type_declaration method_declaration
        """
    )
    + """
    (field_declaration (variable_declarator name: (_) @name))
    (constant_declaration (variable_declarator name: (_) @name))
    """,
)
_C_SHARP = Grammar(
    "tree_sitter_c_sharp",
    _named(
        """
        class_declaration interface_declaration struct_declaration record_declaration
        enum_declaration enum_member_declaration delegate_declaration method_declaration
        property_declaration
        """
    )
    + "(field_declaration (variable_declaration (variable_declarator name: (_) @name)))",
)
_RUBY = Grammar(
    "tree_sitter_ruby",
    _named("module class method singleton_method") + "(assignment left: (constant) @name)",
)
_PHP = Grammar(
    "tree_sitter_php",
    _named(
        """
        class_declaration interface_declaration trait_declaration enum_declaration enum_case
        function_definition method_declaration
        """
    )
    + "(const_element . (name) @name) (property_element (variable_name (name) @name))",
    "language_php",
)
_C_AND_CPP = Grammar(
    "tree_sitter_cpp",
    _named("preproc_def preproc_function_def enumerator alias_declaration")
    + """
    (struct_specifier name: (type_identifier) @name body: (_))
    (class_specifier name: (type_identifier) @name body: (_))
    (enum_specifier name: (type_identifier) @name body: (_))
    (type_definition declarator: (type_identifier) @name)
    (field_declaration declarator: (field_identifier) @name)
    (function_declarator declarator: [(identifier) (field_identifier)] @name)
    (function_declarator declarator: (qualified_identifier name: (identifier) @name))
    (translation_unit (declaration (init_declarator declarator: (identifier) @name)))
    """,
)
_KOTLIN = Grammar(
    "tree_sitter_kotlin",
    _named("class_declaration object_declaration function_declaration")
    + """
    (type_alias type: (identifier) @name)
    (enum_entry (identifier) @name)
    (source_file (property_declaration (variable_declaration (identifier) @name)))
    (class_body (property_declaration (variable_declaration (identifier) @name)))
    """,
)
_SWIFT = Grammar(
    "tree_sitter_swift",
    _named("protocol_declaration enum_entry")
    + """
    (class_declaration name: (type_identifier) @name)
    (typealias_declaration name: (type_identifier) @name)
    (function_declaration name: (simple_identifier) @name)
    (protocol_function_declaration name: (simple_identifier) @name)
    (source_file (property_declaration name: (pattern (simple_identifier) @name)))
    (class_body (property_declaration name: (pattern (simple_identifier) @name)))
    """,
)
_SHELL = Grammar("tree_sitter_bash", _named("function_definition"))

BY_EXTENSION = {
    **dict.fromkeys((".py", ".pyi"), _PYTHON),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), _JAVASCRIPT),
    **dict.fromkeys((".ts", ".mts", ".cts"), _TYPESCRIPT),
    **dict.fromkeys((".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp"), _C_AND_CPP),
    **dict.fromkeys((".kt", ".kts"), _KOTLIN),
    **dict.fromkeys((".sh", ".bash"), _SHELL),
    ".tsx": _TSX,
    ".go": _GO,
    ".rs": _RUST,
    ".java": _JAVA,
    ".cs": _C_SHARP,
    ".rb": _RUBY,
    ".php": _PHP,
    ".swift": _SWIFT,
}


def grammar_of(path: str) -> Grammar | None:
    """Returns the grammar for a file, or None if its language is not one of these."""
    return BY_EXTENSION.get(posixpath.splitext(path)[1].lower())
