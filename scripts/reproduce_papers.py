"""Prints the tables of docs/papers.md as Markdown. It writes no file but the plot.

movielens   Menezes, Table 2
filmtrust   FilmTrust, in place of the Flixster of Table 3
epinions    Menezes, Table 4, with each method's time and peak memory
papagelis   Papagelis, Table 4, and its plot (timed; starts a throw-away PostgreSQL)
surprise    the same deviations and frequencies as Surprise, or exit status 1
race        five folds of wso against Surprise's Slope One (timed)
"""

from pathlib import Path

from papers import against_surprise, common, menezes, papagelis


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help="default: all")
    parser.add_argument(
        "--methods", nargs="+", choices=menezes.TABLE_4, default=list(menezes.TABLE_4), help="for epinions"
    )
    parser.add_argument("--plot", type=Path, default=common.REPOSITORY / "docs" / "papagelis.png")
    given = parser.parse_args()
    parts = {
        "movielens": lambda: menezes.movielens(given.data),
        "filmtrust": lambda: menezes.filmtrust(given.data),
        "epinions": lambda: menezes.epinions(given.data, given.methods),
        "papagelis": lambda: papagelis.table_4(given.plot),
        "surprise": lambda: against_surprise.same_pairs(given.data, given.peers_python),
        "race": lambda: against_surprise.race(given.data, given.peers_python),
    }
    if unknown := set(given.parts) - set(parts):
        parser.error(f"unknown part {min(unknown)}: choose from {', '.join(parts)}")
    if given.parts != ["papagelis"] and not given.data.is_dir():
        parser.error(f"there is no folder {given.data}: give the data sets with --data")
    for part in given.parts or parts:
        parts[part]()


if __name__ == "__main__":
    main()
