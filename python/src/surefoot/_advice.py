"""Rewrites the commands and flags that the trainer advises as Python's calls and keyword arguments."""

from __future__ import annotations

import ast
import contextlib
import json
import keyword
import os
import re
from typing import Any

FUNCTIONS = {"eval": "evaluate", "help": "explain"} | {
    name: name
    for name in ("train", "resume", "check", "replay", "record", "imitate", "explain", "tournament", "export")
}
# The setting or the argument that each flag stands for, and those whose values are text even if they look otherwise.
FLAGS = {"env": "environment", "python": "python.executable", "epochs": "imitate.epochs"} | {
    name: name for name in ("algo", "steps", "seed", "from", "out", "episodes", "noise", "by", "video")
}
FLAGS |= {name: name for name in ("format", "group", "mask", "plugin")}
TEXTS = {"environment", "python.executable", "from", "out", "by", "video", "group", "plugin"}

# A word of a command line, less the punctuation of the sentence that it is in.
_PIECE = r"""(?:'[^'\n]*'|"[^"\n]*"|\\'|[^\s'"])"""
_WORD = rf"(?:\.\.?(?!\S)|{_PIECE}+?(?=(?:`?[.,;]?|(?<=\d):)(?:\s|$)))"
_PROSE = r"(?:and|as|can|for|gives|if|in|is|may|must|names|needs|or|takes|that|to|was|with)\b(?![-./])"
_FLAG = rf"--(?:set|{'|'.join(FLAGS)})(?![\w=-])(?: (?!{_PROSE}|--){_WORD})?"
_ADVICE = re.compile(
    rf"(?P<lead>: |^ +|`)surefoot (?P<command>{'|'.join(FUNCTIONS)})(?P<words>(?: {_WORD})+)"
    rf"|(?<![\w/\\.-])surefoot (?P<mention>{'|'.join(FUNCTIONS)})\b"
    rf"|(?<![\w-])(?P<flags>{_FLAG}(?: {_FLAG})*)",
    re.MULTILINE,
)
_SHELL_ONLY = re.compile(r"(: |^ +|`)surefoot (board|play|sweep|doctor|replay .* --debug)\b")
_PLACEHOLDERS = re.compile("N|X|CODE|ENV|FILE|GIGABYTES|NAME|PATH|PORT|RECORDING|REPORT|RUN|VALUE")


def in_python(message: str) -> str:
    """A command that Python has no function for stays as it is."""
    lines = message.replace(": surefoot envs", ": surefoot explain envs").splitlines(keepends=True)
    return "".join(line if _SHELL_ONLY.search(line) else _ADVICE.sub(_rewrite, line) for line in lines)


def _rewrite(match: re.Match[str]) -> str:
    if match["mention"]:
        return f"surefoot.{FUNCTIONS[match['mention']]}"
    if match["flags"]:
        return _arguments(match["flags"])
    return f"{match['lead']}surefoot.{FUNCTIONS[match['command']]}({_arguments(match['words'])})"


def _arguments(line: str) -> str:
    words = [_unquote(word) for word in re.findall(rf"{_PIECE}+", line)]
    written: list[str] = []
    named: dict[str, Any] = {}
    while words:
        word = words.pop(0)
        if not word.startswith("--"):
            written.append(_literal(word, is_text=True))
            continue
        key = FLAGS.get(word[2:], word[2:])
        if not words or words[0].startswith("--"):  # it is only spoken of
            written.append("settings" if key == "set" else _name(key))
            continue
        value = words.pop(0)
        if key == "set":
            key, _, value = value.partition("=")
        *tables, last = key.split(".", 1) if key.startswith("env.") else key.split(".")
        table = named
        for name in tables:
            if not isinstance(table.get(name), dict):
                table[name] = {}
            table = table[name]
        table[last] = _literal(value, key in TEXTS)
    return ", ".join([*written, *(f"{_name(key)}={_source(value)}" for key, value in named.items())])


def _unquote(word: str) -> str:
    """It undoes the trainer's quoting, which on Windows leaves backslashes alone."""
    if word[0] not in "'\"":
        return word
    if os.name == "nt":
        return word[1:-1].replace(2 * word[0], word[0])
    return re.sub(r"""'([^']*)'|"([^"]*)"|\\(')""", r"\1\2\3", word)


def _name(key: str) -> str:
    return key + "_" if keyword.iskeyword(key) else key


def _literal(text: str, is_text: bool) -> str:
    if _PLACEHOLDERS.fullmatch(text):
        return text
    if not is_text:
        with contextlib.suppress(ValueError):
            return repr(json.loads(text))
    if not is_text and text.startswith("['"):  # TOML's other quotes
        with contextlib.suppress(ValueError, SyntaxError):
            return repr(ast.literal_eval(text))
    return json.dumps(text, ensure_ascii=False)


def _source(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "{" + ", ".join(f"{_literal(key, is_text=True)}: {_source(inner)}" for key, inner in value.items()) + "}"
