"""The scenario file's JSON Schema, for editors."""

from typing import Any

from setpoint.scenarios import data_sections, sections, specs
from setpoint.scenarios.scenario import Scenario
from setpoint.scenarios.values import SchemaSection


def scenario_schema() -> dict[str, Any]:
    """The schema of what may be written, shorthands included."""
    schema = Scenario.model_json_schema()
    definitions = schema["$defs"]
    # A method's options stand beside its name.
    del definitions["Method"]["properties"]["options"]
    definitions["Method"]["additionalProperties"] = True
    for name, definition in definitions.items():
        section: type[SchemaSection] = (vars(sections) | vars(data_sections) | vars(specs))[name]
        short = [definition["properties"][section.shorthand]] if section.shorthand else []
        definitions[name] = {"anyOf": [definition, *short, {"type": "null"}]}
    for name, field in schema["properties"].items():
        if name not in schema["required"]:
            description = {"description": field.pop("description")} if "description" in field else {}
            schema["properties"][name] = description | {"anyOf": [field, {"type": "null"}]}
    schema["required"].insert(0, "data")
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **_lean(schema)}


def _lean(schema: Any) -> Any:
    """Without the titles and defaults that only repeat the keys, and with nested choices flattened."""
    if isinstance(schema, list):
        return [_lean(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    lean = {key: _lean(value) for key, value in schema.items() if key != "title"}
    if not isinstance(lean.get("default"), str | int | float):
        lean.pop("default", None)
    if "anyOf" in lean:
        lean["anyOf"] = [each for option in lean["anyOf"] for each in option.get("anyOf", [option])]
    return lean
