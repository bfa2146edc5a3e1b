import random

import pytest

import icfsql


@pytest.fixture
def holding(client):
    """Makes a recommender from {user: {item: rating}} on the test's plain client."""

    def make(table, **choices):
        recommender = icfsql.connect(client)
        rated = [(user, item, rating) for user, items in table.items() for item, rating in items.items()]
        recommender.load(rated, **choices)
        return recommender

    return make


@pytest.fixture
def buying(client):
    """Makes a recommender of purchases from {user: [item, ...]}."""

    def make(table):
        recommender = icfsql.connect(client)
        recommender.load([(user, item) for user, items in table.items() for item in items])
        return recommender

    return make


@pytest.fixture
def crowd():
    """Thirty users who each rate 3 to 15 of 25 items."""
    chance = random.Random(7)
    return {
        user: {item: chance.randint(1, 5) for item in chance.sample(range(1, 26), chance.randint(3, 15))}
        for user in range(1, 31)
    }
