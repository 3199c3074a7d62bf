"""Parsing and validating JSON. `JsonSchema` runs this in a killable worker."""

import json
from functools import lru_cache
from typing import Any, NoReturn

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from markscheme.core.score import Score
from markscheme.core.text import printable

_NOTHING_FETCHED: Registry[Any] = Registry()  # jsonschema's default one retrieves URLs


def check(schema: str, text: str) -> Score:
    try:
        rules = validator(schema)
    except ValueError as error:
        return Score.error(str(error))
    try:
        value = json.loads(text, parse_constant=_refuse_constant, object_pairs_hook=_unique_keys)
    except (ValueError, RecursionError) as error:
        return Score(0.0, reason=f"not JSON: {printable(str(error), 200)}")
    if fault := best_match(rules.iter_errors(value)):
        return Score(
            0.0, reason=printable(f"{fault.json_path}: {fault.message}", 200), extracted=text
        )
    return Score(1.0, reason="follows the schema", extracted=text)


@lru_cache(maxsize=256)
def validator(schema: str) -> Validator:
    """Raises `ValueError` for an unusable schema, before any completion can meet the fault."""
    try:
        contents = json.loads(schema)
        kind = validator_for(contents, default=Draft202012Validator)
        kind.check_schema(contents)
        root = Resource.from_contents(contents, default_specification=DRAFT202012)
        _resolve_references(root, _NOTHING_FETCHED.resolver_with_root(root))
    except Unresolvable as error:
        raise ValueError(
            f"the schema's $ref '{error.ref}' is not inside it, and nothing is fetched"
        ) from None
    except (SchemaError, ValueError, TypeError, AttributeError) as error:
        raise ValueError(f"not a JSON Schema: {getattr(error, 'message', error)}") from None
    return kind(contents, registry=_NOTHING_FETCHED)


def _resolve_references(resource: Resource[Any], resolver: Any) -> None:
    for keyword in ("$ref", "$dynamicRef"):
        if isinstance(resource.contents, dict) and keyword in resource.contents:
            resolver.lookup(resource.contents[keyword])
    for part in resource.subresources():
        _resolve_references(part, resolver.in_subresource(part))


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"JSON has no {name}")


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Readers disagree on which of two values under one key counts."""
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("an object has the same key twice")
    return members
