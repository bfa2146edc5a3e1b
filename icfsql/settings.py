"""The columns of the `settings` table: what each is for, its default, and the values it may take."""

import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from icfsql.errors import InputError
from icfsql.scale import MAX_RATING, Scale

Value = int | float | str


@dataclass(frozen=True)
class Setting:
    name: str
    help: str
    default: Value | Callable[[Scale], float]
    low: float = 0
    high: float = 1_000_000
    choices: tuple[str, ...] = ()

    @property
    def sql_type(self) -> str:
        return "text" if self.choices else "integer" if isinstance(self.default, int) else "double precision"

    def default_for(self, scale: Scale) -> Value:
        return self.default(scale) if callable(self.default) else self.default

    def checked(self, value: object) -> Value:
        """`value` in this setting's type. Text is read as a number where one is needed."""
        if self.choices:
            if value not in self.choices:
                raise InputError(f"{self.name} must be one of {', '.join(self.choices)}, not {value!r}")
            return str(value)
        whole = isinstance(self.default, int)
        try:
            number = float(value) if isinstance(value, str | numbers.Real) else float("nan")
        except ValueError:
            number = float("nan")
        if not self.low <= number <= self.high or (whole and not number.is_integer()):
            kind = "a whole number" if whole else "a number"
            raise InputError(
                f"{self.name} must be {kind} from {self.low:.10g} to {self.high:.10g}, not {value!r}"
            )
        return int(number) if whole else number


SETTINGS = (
    Setting(
        "blend_shrinkage", "how much evidence `predict` needs to move away from the biases", 10.0, low=1e-6
    ),
    Setting(
        "vote_budget",
        "ratings that `recommend` reads to find voters, and again to count votes",
        5000,
        low=1,
        high=1e9,
    ),
    Setting("vote_budget_per_rating", "added to that for each of the user's first 500 ratings", 60),
    Setting(
        "baseline_damping", "ratings at the overall mean added to a user's or item's bias", 5.0, low=0.001
    ),
    Setting("neighbours", "raters whom `pearson` listens to", 40, low=1, high=100_000),
    Setting("icf_similarity", "`icf` listens to users more similar than this", 0.65, low=-1, high=1),
    Setting(
        "icf_threshold",
        "`icf` recommends predictions above this",
        lambda scale: scale.point(7 / 9),
        low=-MAX_RATING,
    ),
    Setting("max_mae", "the error at which linear usefulness is 0", lambda scale: 5 * scale.star, high=1e7),
    Setting("usefulness_base", "the base of exponential usefulness", 30.0, low=1),
    Setting("mso_weight", "the user weight of `mso`", "indegree", choices=("none", "indegree", "pagerank")),
    Setting(
        "mso_usefulness",
        "the item usefulness of `mso`",
        "exponential",
        choices=("none", "linear", "exponential"),
    ),
    Setting("pagerank_damping", "the share of a user's PageRank that is passed on", 0.15, high=0.95),
    Setting("pagerank_tolerance", "PageRank stops when a step moves less in all", 1e-12, low=1e-15, high=1),
)
# These are counted in ratings, so they go back to their defaults when the top of the scale moves.
IN_RATINGS = tuple(setting.name for setting in SETTINGS if callable(setting.default))
BY_NAME = {setting.name: setting for setting in SETTINGS}


def defaults(scale: Scale) -> dict[str, Value]:
    return {setting.name: setting.default_for(scale) for setting in SETTINGS}


def checked(changes: Mapping[str, object]) -> dict[str, Value]:
    for name in changes:
        if name not in BY_NAME:
            raise InputError(f"unknown setting {name!r}: choose from {', '.join(BY_NAME)}")
    return {name: BY_NAME[name].checked(value) for name, value in changes.items()}
