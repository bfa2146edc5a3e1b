"""Bad rows in words. sql/loading/clean.sql finds them and names each fault."""

from icfsql.loading.cells import shown
from icfsql.scale import MAX_RATING, Scale

MAX_ID_BYTES = 1000  # PostgreSQL must fit two ids in one index entry

_WORDING = {
    "header": "the header is repeated",
    "missing": "the {role} is missing",
    "placeholder": "the {role} {value} stands for a missing value",
    "long": f"the {{role}} {{value}} is longer than the limit of {MAX_ID_BYTES:,} bytes",
    "nul": "the {role} {value} holds a NUL character",
    "not_number": "the {role} {value} is not a number",
    "comma": "the comma in the {role} {value} could mark decimals or thousands",
    "huge": f"the {{role}} {{value}} is past the limit of -{MAX_RATING:,} to {MAX_RATING:,}",
    "off_scale": "the {role} {value} is outside the scale {scale} (--scale LOW,HIGH sets a wider one)",
    "not_time": "the time {value} is not understood (give its form with --time-format, such as %d/%m/%Y)",
}


def describe(fault: str, cells: dict[str, str | None], scale: Scale | None) -> str:
    role, _, problem = fault.rpartition(" ")
    text = _WORDING[problem].format(role=role, value=shown(cells.get(role) or ""), scale=scale)
    if role == "rating" and scale and problem in ("missing", "not_number", "huge"):
        text += f" (the --scale is {scale})"
    if problem == "missing":
        text += " in " + shown(", ".join(cell or "" for cell in cells.values()))
    return text
