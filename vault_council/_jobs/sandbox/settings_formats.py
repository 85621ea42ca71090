"""Reads and writes the file formats in which tools keep their settings. Comments are dropped.

Each parser is imported when a file of its kind is found, since most machines have few of them.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

ParsedSettings = dict[str, Any]


@dataclass(frozen=True)
class Format:
    """The functions that parse and write one format of settings file."""

    read: Callable[[str], Any]  # raises ValueError if the text is not in this format
    write: Callable[[ParsedSettings], str]


def _read_lines(text: str) -> ParsedSettings:
    """Reads `key=value` lines as npm does. What follows a `[section]` is not a setting."""
    settings: ParsedSettings = {}
    for line in map(str.strip, text.splitlines()):
        if line.startswith("["):
            break
        key, has_value, value = line.partition("=")
        if has_value:
            settings[key.strip()] = _unquoted(value)
    return settings


def _write_lines(settings: ParsedSettings) -> str:
    return "".join(f"{key}={value}\n" for key, value in settings.items())


def _read_yarn(text: str) -> ParsedSettings:
    lines = (re.fullmatch(r'("[^"]*"|\S+)\s+(.*)', line) for line in text.splitlines())
    return {_unquoted(line[1]): _unquoted(line[2]) for line in lines if line}


def _write_yarn(settings: ParsedSettings) -> str:
    def spelled(value: str) -> str:
        return value if re.fullmatch(r"true|false|\d+", value) else json.dumps(value)

    return "".join(f"{json.dumps(key)} {spelled(value)}\n" for key, value in settings.items())


def _unquoted(value: str) -> str:
    """Returns a value without its quotes or, if it has none, without a trailing comment."""
    if quoted := re.match(r"""\s*(["'])(.*?)\1""", value):
        return quoted[2]
    return re.split(r"[;#]", value)[0].strip()


def _read_pip(text: str) -> ParsedSettings:
    import configparser

    parser = configparser.RawConfigParser(strict=False, inline_comment_prefixes=("#", ";"))
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError("It is not an INI file.") from error
    return {
        section: {key.replace("_", "-"): " ".join(value.split()) for key, value in values.items()}
        for section, values in parser.items()
    }


def _write_pip(settings: ParsedSettings) -> str:
    return "".join(f"[{name}]\n{_write_lines(values)}" for name, values in settings.items())


def _read_toml(text: str) -> ParsedSettings:
    import tomllib

    return tomllib.loads(text)


def _write_toml(settings: ParsedSettings) -> str:
    tables = {name: value for name, value in settings.items() if isinstance(value, dict)}
    lines = _toml_pairs({key: value for key, value in settings.items() if key not in tables})
    for name, table in tables.items():
        lines += [f"[{_toml_value(name)}]", *_toml_pairs(table)]
    return "".join(f"{line}\n" for line in lines)


def _toml_pairs(table: ParsedSettings) -> list[str]:
    return [f"{_toml_value(key)} = {_toml_value(value)}" for key, value in table.items()]


def _toml_value(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(_toml_pairs(value))}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml_value, value))}]"
    return json.dumps(value, ensure_ascii=False)


def _read_yaml(text: str) -> Any:
    import yaml

    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise ValueError("It is not YAML.") from error


def _write_yaml(settings: ParsedSettings) -> str:
    import yaml

    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True) if settings else ""


def _read_maven(text: str) -> ParsedSettings:
    """Reads only the mirrors from Maven's settings."""
    from xml.etree import ElementTree

    try:
        mirrors = ElementTree.fromstring(text).iterfind("{*}mirrors/{*}mirror")
    except ElementTree.ParseError as error:
        raise ValueError("It is not XML.") from error
    return {
        "mirrors": [
            {field.tag.rpartition("}")[2]: (field.text or "").strip() for field in mirror}
            for mirror in mirrors
        ]
    }


def _write_maven(settings: ParsedSettings) -> str:
    from xml.etree import ElementTree

    root = ElementTree.Element("settings")
    mirrors = ElementTree.SubElement(root, "mirrors")
    for fields in settings.get("mirrors", ()):
        mirror = ElementTree.SubElement(mirrors, "mirror")
        for tag, text in fields.items():
            ElementTree.SubElement(mirror, tag).text = text
    return ElementTree.tostring(root, encoding="unicode")


LINES = Format(_read_lines, _write_lines)
YARN = Format(_read_yarn, _write_yarn)
PIP = Format(_read_pip, _write_pip)
TOML = Format(_read_toml, _write_toml)
YAML = Format(_read_yaml, _write_yaml)
MAVEN = Format(_read_maven, _write_maven)
