import csv
import random

import pytest


@pytest.fixture(scope="session")
def ratings():
    """Dense enough for every method to answer, with a user and an item that have one rating each."""
    draw = random.Random(4)
    rows = [
        (user, item, float(min(5, max(1, 3 + (-1) ** (user + item) + draw.choice([-2, -1, 0, 0, 1, 2])))))
        for user in range(1, 15)
        for item in range(1, 19)
        if draw.random() < 0.4
    ]
    rows += [(90, 1, 5.0), (1, 90, 4.0)]
    draw.shuffle(rows)
    return rows


@pytest.fixture(scope="session")
def trust():
    draw = random.Random(5)
    return sorted({(draw.randint(1, 16), draw.randint(1, 8)) for _ in range(30)})


@pytest.fixture
def exported(tmp_path):
    """A file for `predictions`, and a function that reads it back."""
    file = tmp_path / "predictions.csv"

    def read():
        with file.open() as stream:
            return list(csv.DictReader(stream))

    return file, read
