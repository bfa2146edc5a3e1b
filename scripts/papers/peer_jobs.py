"""Runs in the peers' interpreter, which has no icfsql: `peer_jobs.py FUNCTION ARGUMENT...`."""

import sys
import time
import warnings

import numpy as np


def surprise_pairs(ratings_file: str, out: str) -> None:
    from surprise import Dataset, Reader, SlopeOne

    training = Dataset.load_from_file(ratings_file, Reader("ml-100k")).build_full_trainset()
    model = SlopeOne().fit(training)
    ids = [int(training.to_raw_iid(item)) for item in training.all_items()]
    np.savez(out, ids=ids, frequency=model.freq, deviation=model.dev)


def surprise_five_folds(ratings_file: str) -> None:
    from surprise import Dataset, Reader, SlopeOne
    from surprise.model_selection import KFold, cross_validate

    start = time.perf_counter()
    cross_validate(
        SlopeOne(), Dataset.load_from_file(ratings_file, Reader("ml-100k")), cv=KFold(5, random_state=0)
    )
    print(time.perf_counter() - start)


def implicit_ndcg(split_file: str, neighbours: str) -> None:
    """nDCG@10 of cosine item k-NN. The file holds `user` and `item`, numbered from 0, and `tested`."""
    from implicit.nearest_neighbours import CosineRecommender
    from scipy.sparse import csr_matrix

    split = np.load(split_file)
    user, item, tested = split["user"], split["item"], split["tested"]
    training, test = (
        csr_matrix((np.ones(part.sum()), (user[part], item[part])), shape=(user.max() + 1, item.max() + 1))
        for part in (~tested, tested)
    )
    model = CosineRecommender(K=int(neighbours))
    warnings.filterwarnings("ignore", "Method expects CSR")  # about a matrix that implicit makes itself
    model.fit(training, show_progress=False)
    gains, scores = 1 / np.log2(np.arange(2, 12)), []
    for row in np.unique(user[tested]):
        own, wanted = training[row], test[row].indices
        # It may return items that the user has, with a score of 0. They must not take up places.
        offered, _ = model.recommend(row, own, N=10 + own.nnz)
        hits = np.isin(offered[~np.isin(offered, own.indices)][:10], wanted)
        scores.append(gains[: len(hits)][hits].sum() / gains[: len(wanted)].sum())
    print(np.mean(scores))


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (surprise_pairs, surprise_five_folds, implicit_ndcg)}
    jobs[sys.argv[1]](*sys.argv[2:])
