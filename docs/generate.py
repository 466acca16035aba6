"""Write the pages that follow from the code: `python docs/generate.py`."""

import json
import re
from pathlib import Path

from evotab.config.loading import ConfigFile, load_config
from evotab.config.study import Study

DOCS = Path(__file__).parent
MARK = "<!-- The rest of this page is written by docs/generate.py. -->\n"
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
WORDS = {"string": "text", "boolean": "true or false", "integer": "whole number", "object": "pairs"}


def values(schema: dict) -> str:
    """What a setting may be, in words."""
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(values(choice) for choice in choices)
    if "enum" in schema or "const" in schema:
        return ", ".join(f"`{value}`" for value in schema.get("enum") or [schema["const"]])
    if "prefixItems" in schema:
        return f"[{', '.join(map(values, schema['prefixItems']))}]"
    if schema.get("type") == "array":
        return f"list of {values(schema['items'])}" if schema.get("items") else "list"
    if "pattern" in schema:
        return "name in lower case"
    kind = schema.get("type", "anything")
    bounds = ", ".join(f"{sign} {schema[key]:,}" for key, sign in BOUNDS.items() if key in schema)
    return f"{WORDS.get(kind, kind)} {bounds}".strip()


def default(key: str, field: dict, record: dict) -> str:
    if key in record.get("required", ()):
        return "required"
    value = field.get("default")
    return "" if value is None or isinstance(value, dict) else f"`{json.dumps(value)}`"


def settings_reference() -> str:
    top, study = ConfigFile.model_json_schema(), Study.model_json_schema()
    records = {"ConfigFile": top, "Study": study} | top["$defs"] | study["$defs"]
    lines = []
    for name, record in records.items():
        lines += [f"### {name}", "", record.get("description", ""), ""]
        lines += ["| Key | Values | Default | Meaning |", "|---|---|---|---|"]
        for key, field in record["properties"].items():
            meaning = re.sub(r"\s+", " ", field.get("description", "")).replace("|", r"\|")
            lines.append(
                f"| `{key}` | {values(field)} | {default(key, field, record)} | {meaning} |"
            )
        lines.append("")
    return "\n".join(lines)


def figure_list() -> str:
    lines = ["| Paper | Figure | File, under `results/` | Command |", "|---|---|---|---|"]
    for study in load_config([DOCS.parent / "config/config.yaml"]).studies.values():
        for choice in study.figures or ():
            file = f"{study.name}/figures/{choice.file}.png"
            figure = choice.number or choice.chart.replace("-", " ")
            command = f"snakemake -c1 -f results/{file}"
            lines.append(f"| {study.paper} | {figure} | `{file}` | `{command}` |")
    return "\n".join(lines) + "\n"


def pages() -> dict[Path, str]:
    """Each page as it should be: its own opening, then what is generated."""
    generated = {"configuration.md": settings_reference(), "figures.md": figure_list()}
    return {
        DOCS / name: f"{(DOCS / name).read_text('utf-8').partition(MARK)[0]}{MARK}\n{text}"
        for name, text in generated.items()
    }


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8", newline="\n")
