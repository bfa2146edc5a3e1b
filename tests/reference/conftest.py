import pytest

from icfsql.reference import Reference
from icfsql.scale import FIVE_STARS


@pytest.fixture(scope="session")
def model():
    """Builds a reference from {user: {item: rating}}; other keywords are settings."""

    def build(ratings, scale=FIVE_STARS, trust=(), **settings):
        triples = [(user, item, rating) for user, rated in ratings.items() for item, rating in rated.items()]
        return Reference(triples, scale=scale, settings=settings, trust=trust)

    return build
