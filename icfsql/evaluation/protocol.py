"""What is to be measured, and how: the caller's choices, checked before any file is read."""

import numbers
from dataclasses import dataclass
from typing import Any

from icfsql.errors import InputError
from icfsql.methods import function_name

MISSING = ("fallback", "skip", "zero")
DEFAULT_FOLDS = 5
# A named method scores every item for every user, so by default its lists are measured on a sample.
NAMED_RANKING_USERS = 1000
_MAX_FOLDS, _MAX_COUNT = 100, 10**15


@dataclass(frozen=True)
class Split:
    """`kind` is test, folds, every, by_time or leave_one_out, and `size` is its number, if it has one."""

    kind: str
    size: float | None

    @classmethod
    def chosen(
        cls,
        has_test: bool,
        folds: int | None,
        every: int | None,
        by_time: float | None,
        leave_one_out: bool,
        sample: int | None,
    ) -> "Split":
        given = [
            cls(kind, size)
            for kind, size, wanted in (
                ("test", None, has_test),
                ("folds", folds, folds is not None),
                ("every", every, every is not None),
                ("by_time", by_time, by_time is not None),
                ("leave_one_out", sample, leave_one_out),
            )
            if wanted
        ]
        if len(given) > 1:
            raise InputError(f"choose one split, not {' and '.join(split.kind for split in given)}")
        if sample is not None and not leave_one_out:
            raise InputError("a sample goes with leave-one-out")
        check_count("folds", folds, 2, _MAX_FOLDS)
        check_count("every", every, 2)
        check_count("sample", sample, 1)
        if by_time is not None and not (isinstance(by_time, numbers.Real) and 0 < by_time < 1):
            raise InputError(f"by_time is the share of ratings to test, between 0 and 1, not {by_time!r}")
        return given[0] if given else cls("folds", DEFAULT_FOLDS)

    @property
    def folds(self) -> int:
        return int(self.size or 0) if self.kind == "folds" else 1

    @property
    def subtracts(self) -> bool:
        """Whether the tested ratings stay in the model, each taken out of the sums in its turn."""
        return self.kind == "leave_one_out"

    def __str__(self) -> str:
        if self.kind == "by_time":
            return f"the latest {100 * (self.size or 0):g}% by time"
        return {
            "test": "a given test set",
            "folds": f"{self.size} folds",
            "every": f"one row in {self.size}, from the first",
            "leave_one_out": f"leave-one-out on a sample of {self.size}" if self.size else "leave-one-out",
        }[self.kind]


@dataclass(frozen=True)
class Protocol:
    methods: tuple[str, ...]
    against: str
    split: Split
    seed: int
    missing: tuple[str, ...]
    threshold: float | None
    min_support: int
    ranking_users: int | str

    def __post_init__(self) -> None:
        for method in self.methods:
            function_name("predict", method)
        for missing in self.missing or ("",):
            if missing not in MISSING:
                raise InputError(f"missing must be one of {', '.join(MISSING)}, not {missing!r}")
        if not isinstance(self.threshold, numbers.Real | None):
            raise InputError(f"threshold must be a number, not {self.threshold!r}")
        check_count("seed", self.seed, 0)
        check_count("min_support", self.min_support, 0)
        if self.ranking_users not in ("auto", "all"):
            check_count("ranking_users (unless auto or all)", self.ranking_users, 0)

    @property
    def ranks(self) -> bool:
        return self.ranking_users != 0

    @property
    def most_ranked_users(self) -> int | None:
        if self.ranking_users == "auto":
            return None if self.methods == ("default",) else NAMED_RANKING_USERS
        return None if self.ranking_users == "all" else int(self.ranking_users)

    def support_for(self, method: str) -> int | None:
        """The default weighs its evidence itself."""
        return None if method == "default" else self.min_support


def check_count(name: str, value: Any, least: int, most: int = _MAX_COUNT) -> None:
    if value is not None and not (isinstance(value, numbers.Integral) and least <= int(value) <= most):
        span = f"of at least {least}" if most == _MAX_COUNT else f"from {least} to {most}"
        raise InputError(f"{name} must be a whole number {span}, not {value!r}")
