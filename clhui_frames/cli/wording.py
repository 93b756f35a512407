"""Messages about keywords, reworded for the command line."""

import ast
import csv
import io
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

from ..errors import without_secrets
from ..options import DECLARED, listed
from ..readers.dialect import Dialect

_DECLARED = DECLARED | {f.name: f for f in fields(Dialect)}
_KEYWORD = re.compile(
    r"(?<!\w)'[^']*'"  # the user's own text, which stays as it is
    rf"|(?<![\w/])(?P<name>{'|'.join([*_DECLARED, 'minutil', 'by', 'baseline'])})"
    r"(?:=(?P<value>\w+(?:,\w+)*|'[^']*'|\"[^\"]*\"|\[(?:'[^']*'(?:, )?)*\])?|(?= must be ))"
)


def in_flags(message: str) -> str:
    """`max_len=3` becomes `--max-len 3`."""

    def reword(match: re.Match[str]) -> str:
        name, value = match["name"], match["value"] or "True"
        if name is None:
            return match[0]
        if value == "False":
            return f"--no-{name}"
        if value.startswith("["):
            value = _quoted(_joined(ast.literal_eval(value)))
        value = {"True": "", "None": " ''" if name == "item" else " none"}.get(value, f" {value}")
        return _flag(name) + value

    return _KEYWORD.sub(reword, message)


def command_with(arguments: Sequence[str], keywords: Mapping[str, Any]) -> str:
    """The command that was typed, with these keywords in place of any that it had for them."""
    replaced, words = set(map(_flag, keywords)), []
    for before, word in zip(["", *arguments], arguments, strict=False):
        if before not in replaced and word.partition("=")[0] not in replaced:
            words.append(_without_login(word, before))
    for name, value in keywords.items():
        is_list = name in _DECLARED and _DECLARED[name].metadata["takes"] == "COLUMNS"
        text = _joined(listed(value)) if is_list else str(value)
        words += [f"--no-{name}"] if value is False else [_flag(name), text]
    return " ".join(["clhui", *map(_quoted, words)])


def _without_login(word: str, before: str) -> str:
    word = word.partition("?")[0] if re.search("https?://", word) else word
    flag = r"--st[\w-]*"  # argparse takes any start of --storage-options
    return (
        "..."
        if re.fullmatch(flag, before)
        else without_secrets(re.sub(f"^({flag}=).*", r"\1...", word))
    )


def _flag(keyword: str) -> str:
    return f"--{keyword.replace('_', '-')}"


def _joined(names: Sequence[str]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(names)
    return text.getvalue()


def _quoted(word: str) -> str:
    """Double quotes work in Windows' shells too, but leave some characters active in others."""
    if shlex.quote(word) == word or re.search(r'["$`\\!]', word):
        return shlex.quote(word)
    return f'"{word}"'
