"""One load in a process of its own, so that the peak memory is the load's. JSON in, JSON out."""

import json
import sys

import icfsql
from benchmark.timing import peak_megabytes, timed

LISTS = 10


def load(address: str, schema: str, ratings: str, trust: str | None, own_server: bool) -> dict[str, object]:
    with icfsql.connect(address, schema) as recommender:
        milliseconds, loaded = timed(lambda: recommender.load(ratings, trust=trust))
        engine = recommender.engine
        for (user,) in engine.rows(f"SELECT user_id FROM {schema}.user_stats ORDER BY 1 LIMIT {LISTS}"):
            recommender.recommend(user)
        status = recommender.status()
        return {
            "load_seconds": milliseconds / 1000,
            "client_mb": peak_megabytes(),
            "server_mb": peak_megabytes(engine.value("SELECT pg_backend_pid()")) if own_server else None,
            "caches": [choice.side for choice in loaded.caches if choice.cached],
            **{name: status[name] for name in ("ratings", "users", "items")},
        }


if __name__ == "__main__":
    json.dump(load(**json.load(sys.stdin)), sys.stdout)
