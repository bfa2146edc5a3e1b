"""Prints how good the default predictions and lists are, as Markdown.

Every fifth row is tested, from the first, and every user with a relevant tested item is ranked.
"""

import tempfile
from pathlib import Path

import duckdb
import numpy as np
from papers import common

from icfsql.evaluation import evaluate
from icfsql.loading import ReadOptions, stage_ratings

FILES = {
    "ml-100k": "ml-100k/u.data",
    "ml-1m": "ml-1m/ratings.dat",
    "filmtrust": "filmtrust/ratings.txt",
    "epinions": "epinions/ratings_data.txt",
    "movietweetings": "movietweetings/ratings.dat",
}
_THRESHOLDS = {"filmtrust": 3}
_AS_PURCHASES = ("ml-100k", "epinions", "movietweetings")
_EVERY, _WITHOUT_RATINGS = 5, ReadOptions(columns="1,2")
_NEIGHBOURS = (20, 200)  # implicit's default, and ten times it


def as_ratings(name: str, file: Path) -> list[str]:
    (r,) = evaluate(file, every=_EVERY, threshold=_THRESHOLDS.get(name))
    figures = (r.rmse, r.bias_rmse, r.ndcg_at_10, r.most_rated_ndcg_at_10)
    return [name, f"{r.protocol['threshold']:g}", *(f"{figure:.4f}" for figure in figures)]


def as_purchases(name: str, file: Path, peers: Path | None) -> list[str]:
    (result,) = evaluate(file, every=_EVERY, options=_WITHOUT_RATINGS)
    with stage_ratings(file, _WITHOUT_RATINGS) as staged, tempfile.TemporaryDirectory() as folder:
        rows = duckdb.read_parquet(str(staged.path)).select("user_id, item_id").fetchnumpy()
        user, item = (np.unique(ids, return_inverse=True)[1] for ids in rows.values())
        split = Path(folder, "split.npz")
        np.savez(split, user=user, item=item, tested=np.arange(len(user)) % _EVERY == 0)
        theirs = [float(common.ask_peer(peers, "implicit_ndcg", split, k)) for k in _NEIGHBOURS]
    return [name, *(f"{figure:.4f}" for figure in (result.ndcg_at_10, result.most_rated_ndcg_at_10, *theirs))]


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("sets", nargs="*", metavar="SET", help=f"of {', '.join(FILES)} (default: all)")
    parser.add_argument("--only", choices=("ratings", "purchases"), help="print one of the two tables")
    given = parser.parse_args()
    for name in given.sets or FILES:
        if name not in FILES or not (given.data / FILES[name]).is_file():
            parser.error(f"there is no data set {name} in {given.data}")
    files = {name: given.data / FILES[name] for name in given.sets or FILES}
    if given.only != "purchases":
        header = ("Data", "Relevant from", "RMSE", "Bias baseline", "nDCG@10", "Most rated")
        common.print_table("Ratings", header, (as_ratings(name, file) for name, file in files.items()))
    if given.only != "ratings":
        header = ("Data", "nDCG@10", "Most rated", *(f"implicit cosine, K={k}" for k in _NEIGHBOURS))
        rows = (
            as_purchases(name, files[name], given.peers_python) for name in files if name in _AS_PURCHASES
        )
        common.print_table("Read as purchases", header, rows)


if __name__ == "__main__":
    main()
