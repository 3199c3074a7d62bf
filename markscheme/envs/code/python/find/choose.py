"""Choosing the program among a reply's blocks of code."""

import ast
import re
import sys
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from markscheme.envs.code.python.syntax import (
    DEFINITIONS,
    IMPORTS,
    Snippet,
    bound_by,
    compiles,
    is_placeholder,
    names_in,
)

# The `add` of an unindented `def add(a, b):`
DEFINED = re.compile(r"^(?:async def|def|class) (\w+)", re.MULTILINE)
# `# a whole line`, or the end of `x = 1  # why`
_COMMENT = re.compile(r"^[^\S\n]*#.*|  # .*", re.MULTILINE)
# `input()`, `read = input`, `sys.stdin`, `open(0)` or `fileinput`
_READS = re.compile(
    r"\binput *[(,)]|= *input\b|\bstdin\b(?! *=)|\b(?:open|read|FileIO)\(0|\bfileinput\b"
)
# `print`, `sys.stdout` or `out.write`
_WRITES = re.compile(r"\bprint\b|\bstdout\b|\bwrite")
# `sys.stdin = StringIO("1 2")` or `patch("builtins.input")`
_FAKES_INPUT = re.compile(r"stdin *= *(?:io\.)?StringIO\((?!.*read\()|\bpatch\(.*(?:input|stdin)")
# `input(` or `readline(`
_TAKES_INPUT = re.compile(r"\b(?:input|read\w*)\(")
# `return x` anywhere, or an indented first line
_FUNCTION_BODY = re.compile(r"\b(?:return|yield)\b|\A\n*[ \t]")
# The spaces before a `def`
_INDENT_OF_DEF = re.compile(r"^([ \t]*)(?:async )?def ", re.MULTILINE)


class _Offer(NamedTuple):
    """A statement that another block could supply."""

    block: int
    line: int
    names: set[str]
    source: Snippet


def choose_script(blocks: list[Snippet]) -> str:
    """The last block that reads and prints. A usage example or a quoted line does only one."""
    blocks = [block.dedented for block in blocks]
    if len(blocks) > 1:
        for index in reversed(range(len(blocks))):
            if not _only_defines(blocks[index]):
                source = _with_helpers(blocks, index, set())
                if reads_and_prints(source):
                    return source
        # A program may be told one step at a time.
        steps = "\n".join(block.text for block in blocks if block.statements)
        if reads_and_prints(steps):
            return steps
    return _with_helpers(blocks, len(blocks) - 1, set())


def choose_module(blocks: list[Snippet], wanted: set[str], stub: Snippet) -> str:
    """The last block that defines something that the tests want, or that continues the stub."""
    flush = [block.dedented for block in blocks]
    if len(blocks) == 1 and (not stub.text or wanted & set(DEFINED.findall(blocks[0].text))):
        return flush[0].text
    for index in reversed(range(len(blocks))):
        if wanted & _implemented(flush[index]):
            return _with_helpers(flush, index, wanted)
    if stub.text:
        bodies = [block.text for block in blocks if _FUNCTION_BODY.search(block.text)]
        if bodies and not _is_finished(stub):
            return _continued(stub.text, bodies[-1])
    return _with_helpers(flush, len(flush) - 1, wanted)


def reads_and_prints(source: str) -> bool:
    """Whether it looks like a script that reads its real input and writes an answer."""
    code = _COMMENT.sub("", source)
    return bool(_READS.search(code) and _WRITES.search(code) and not _FAKES_INPUT.search(code))


def _only_defines(block: Snippet) -> bool:
    is_inert = (isinstance(node, DEFINITIONS + IMPORTS) for node in block.statements)
    return block.is_python and all(is_inert)


def _is_finished(stub: Snippet) -> bool:
    """A prompt may quote a whole function, to be improved. A body added to that would never run."""
    statements = stub.statements
    while statements and isinstance(statements[-1], DEFINITIONS):
        statements = statements[-1].body
    return bool(statements) and isinstance(statements[-1], ast.Return)


def _implemented(block: Snippet) -> set[str]:
    """The names that it gives a real definition, and doesn't just import, sketch or show in use."""
    parsed = block if block.is_python else Snippet(block.text.rstrip() + " ...")
    if not parsed.is_python:  # a final solution is final even with a syntax error
        return set(DEFINED.findall(block.text))
    if any(isinstance(statement, ast.Return) for statement in parsed.statements):
        return set()  # the inside of a function
    names = set()
    for node in parsed.statements:
        if not (isinstance(node, IMPORTS) or is_placeholder(node) or _is_result(node)):
            names |= bound_by(node)
        names |= _defined_indirectly(node)
    return names


def _defined_indirectly(node: ast.AST) -> set[str]:
    """What is defined under an `if`, a `try` or the like, or by renaming a library's function."""
    if isinstance(node, DEFINITIONS):
        return set() if is_placeholder(node) else {node.name}
    if isinstance(node, ast.ImportFrom):
        package, _, _ = (node.module or "").partition(".")
        if package in sys.stdlib_module_names:
            return {alias.asname for alias in node.names if alias.asname}
    inside = [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
    return set().union(*map(_defined_indirectly, inside))


def _is_result(statement: ast.stmt) -> bool:
    """`area = 6` and `area = area(2, 3)` show the function at work, and don't define it."""
    if not isinstance(statement, ast.Assign):
        return False
    if isinstance(statement.value, ast.Constant):
        return True
    return bool(names_in(statement.value) & bound_by(statement))


def _continued(stub: str, body: str) -> str:
    """Join them, whether the body is indented, flush left, or has lost its first line's indent."""
    stub = stub.rstrip() + "\n"
    body = body.strip("\n")
    indents = _INDENT_OF_DEF.findall(stub) or [""]
    indent = indents[-1] + "    "
    indented = textwrap.indent(textwrap.dedent(body), indent)
    layouts = [body, indented] if body[0] in " \t" else [indent + body, indented, body]
    best = next((layout for layout in layouts if compiles(stub + layout)), layouts[0])
    return stub + best + "\n"


def _with_helpers(blocks: list[Snippet], chosen: int, wanted: set[str]) -> str:
    """The chosen block, with the definitions that it lacks and that other blocks supply."""
    main = blocks[chosen]
    if len(blocks) == 1:
        return main.text
    offers = list(_offers(blocks, chosen))
    taken = {(chosen, 0): main.text}  # by block and line, to put them back in order
    have = set().union(*map(bound_by, main.statements))
    needed = list((main.free_names | wanted) - have)
    for name in needed:  # the list grows as we go, since helpers need helpers
        if name in have:
            continue
        # Take all that the nearest block does to it, such as `memo = {}` and `memo[0] = 1`.
        matching = [offer for offer in offers if name in offer.names]
        for offer in matching:
            if offer.block == matching[0].block:
                taken[offer.block, offer.line] = offer.source.text
                have |= offer.names
                needed += offer.source.free_names
    if len(taken) == 1:
        return main.text
    return "\n\n".join(taken[place].strip("\n") for place in sorted(taken))


def _offers(blocks: list[Snippet], chosen: int) -> Iterator[_Offer]:
    """The other blocks' statements: the nearest earlier ones first, then later ones."""
    for index in [*reversed(range(chosen)), *range(chosen + 1, len(blocks))]:
        lines = blocks[index].text.split("\n")
        for node in reversed(blocks[index].statements):
            first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
            source = "\n".join(lines[first - 1 : node.end_lineno])
            if isinstance(node, DEFINITIONS) or not _TAKES_INPUT.search(source):
                yield _Offer(index, first, bound_by(node), Snippet(source))
