"""Each public question, as it is put in SQL, in Python and on the command line."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from benchmark.workload import Subject, Workload
from icfsql import METHODS, Recommender
from icfsql.methods import function_name

AMONG, EXCLUDED = 100_000, 100


class Case(NamedTuple):
    """`sql` follows `SELECT * FROM schema.`. In it and in `cli`, the fields of a Subject are filled in."""

    sql: str
    python: Callable[[Recommender, Subject], Any] | None = None
    cli: tuple[str, ...] = ()
    needs_ratings: bool = False


def fill(text: str, subject: Subject) -> str:
    return text.format(user=subject.user, item=subject.item, basket=",".join(map(str, subject.basket)))


def _list(sql: str, cli: tuple[str, ...], function: str = "recommend", **arguments: Any) -> Case:
    return Case(
        f"{function}({{user}}{sql})",
        lambda python, s: python.recommend(s.user, **arguments),
        ("recommend", "{user}", *cli),
        needs_ratings=function != "recommend",
    )


def _prediction(method: str) -> Case:
    return Case(
        function_name("predict", method) + "({user}, {item})",
        lambda python, s: python.predict(s.user, s.item, method=method),
        ("predict", "{user}", "{item}", "--method", method),
        needs_ratings=True,
    )


def _filter(name: str, ids: list[int], engine: str, folder: Path) -> Case:
    file, listed = folder / f"{name}.txt", ",".join(map(str, ids))
    file.write_text("\n".join(map(str, ids)))
    # As text: either engine parses a long ARRAY[...] expression far more slowly. `fill` halves the braces.
    text = f"[{listed}]" if engine == "duckdb" else "{{" + listed + "}}"
    return _list(f", {name} => CAST('{text}' AS bigint[])", (f"--{name}-file", str(file)), **{name: ids})


def cases(work: Workload, engine: str, folder: Path) -> dict[str, Case]:
    found = {}
    for method in METHODS:
        function = function_name("recommend", method)
        found[function] = _list("", ("--method", method), function, method=method)
    found |= {function_name("predict", method): _prediction(method) for method in METHODS}
    stranger = max(work.users) + 1
    return found | {
        "among_100000": _filter("among", list(range(1, 2 * AMONG, 2)), engine, folder),
        "exclude_100": _filter("exclude", work.items[:EXCLUDED], engine, folder),
        "page_10": _list(", skip => 90", ("--skip", "90"), skip=90),
        "cold_user": Case(
            f"recommend({stranger})",
            lambda python, _: python.recommend(stranger),
            ("recommend", str(stranger)),
        ),
        "recommend_for": Case(
            "recommend_for(ARRAY[{basket}])",
            lambda python, s: python.recommend_for(s.basket),
            ("recommend-for", "{basket}"),
        ),
        "recommend_for_rated": Case(
            "recommend_for(ARRAY[{basket}], ratings => ARRAY[5, 4, 2])",
            lambda python, s: python.recommend_for(s.basket, [5, 4, 2]),
            ("recommend-for", "{basket}", "--ratings", "5,4,2"),
            needs_ratings=True,
        ),
        "similar_items": Case(
            "similar_items({item})",
            lambda python, s: python.similar_items(s.item),
            ("similar-items", "{item}"),
        ),
        "similar_users": Case(
            "similar_users({user})",
            lambda python, s: python.similar_users(s.user),
            ("similar-users", "{user}"),
        ),
        "explain": Case(
            "explain({user}, {item})",
            lambda python, s: python.explain(s.user, s.item),
            ("explain", "{user}", "{item}"),
        ),
        "item_usefulness": Case("item_usefulness({user})", needs_ratings=True),
        "user_stats": Case("user_stats WHERE user_id = {user}"),
        "item_stats": Case("item_stats WHERE item_id = {item}"),
        "user_pairs": Case("user_pairs WHERE user_a = {user}"),
        "item_pairs": Case("item_pairs WHERE item_a = {item}"),
        "user_weights": Case("user_weights WHERE user_id = {user}"),
        "status": Case("status", lambda python, _: python.status(), ("status",)),
    }
