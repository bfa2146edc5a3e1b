"""What every kind of source is turned into: numbered rows of text cells."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from icfsql.errors import InputError
from icfsql.loading.cells import Row, shown
from icfsql.loading.scratch import Scratch

SAMPLE_ROWS = 200
MAX_EXAMPLES = 10


@dataclass
class Table:
    name: str  # for messages
    header: Row | None
    sample: Sequence[Row]  # the first rows below the header
    width: int
    scratch: Scratch
    query: str = ""  # gives the VARCHAR columns c0, c1, ... in the source's order
    trims_cells: bool = False
    # Rows that could not be split into cells, and the first few as (row index, fault).
    malformed: int = field(default=0, init=False)
    malformed_examples: list[tuple[int, str]] = field(default_factory=list, init=False)

    def read(self, consume: Callable[[str], object]) -> None:
        """Call `consume` with the query for the cells. It may be called again after it fails."""
        consume(self.query)

    def places(self, indexes: Collection[int]) -> dict[int, str]:
        """Where the user will find these rows of the query."""
        return {index: f"row {index + 1}" for index in indexes}

    def label(self, position: int) -> str:
        name = self.header[position] if self.header and position < len(self.header) else ""
        return name or f"column {position + 1}"

    def error(self, message: str) -> InputError:
        return InputError(f"{self.name}: {message}")

    def question(self, doubt: str, remedy: str) -> InputError:
        rows = [self.header, *self.sample[:2]] if self.header else self.sample[:3]
        first_rows = " / ".join(shown(", ".join(row), 120) for row in rows)
        return self.error(f"{doubt}; {remedy}. First rows: {first_rows}")
