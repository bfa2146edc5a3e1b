import pytest

from icfsql.loading import ReadOptions, stage_items, stage_ratings, stage_trust


@pytest.mark.parametrize(
    ("file", "counts", "scale", "item_type"),
    [
        ("ml-100k/u.data", (100_000, 0, 943, 1682), (1, 5), "bigint"),
        ("ml-1m/ratings.dat", (1_000_209, 0, 6040, 3706), (1, 5), "bigint"),
        ("filmtrust/ratings.txt", (35_494, 3, 1508, 2071), (0.5, 4), "bigint"),
        ("epinions/ratings_data.txt", (664_824, 0, 40_163, 139_738), (1, 5), "bigint"),
        ("movietweetings/ratings.dat", (100_000, 0, 16_554, 10_506), (0, 10), "text"),
    ],
)
def test_ratings(data_dir, file, counts, scale, item_type):
    with stage_ratings(data_dir / file) as staged:
        assert (staged.kept, staged.repeats, staged.users, staged.items) == counts
        assert (staged.scale, staged.user_type, staged.item_type) == (scale, "bigint", item_type)


@pytest.mark.parametrize(
    ("file", "count"), [("filmtrust/trust.txt", 1853), ("epinions/trust_data.txt", 487_183)]
)
def test_trust(data_dir, file, count):
    with stage_trust(data_dir / file, ReadOptions()) as staged:
        assert staged.kept == count


@pytest.mark.parametrize(
    ("file", "encoding", "delimiter"),
    [
        ("ml-100k/u.item", "latin-1", "|"),
        ("ml-1m/movies.dat", "latin-1", "::"),
        ("movietweetings/movies.dat", "utf-8", "::"),
    ],
)
def test_titles(data_dir, read, file, encoding, delimiter):
    lines = (data_dir / file).read_text(encoding).rstrip("\n").split("\n")
    expected = [[cell.strip() for cell in line.split(delimiter)[:2]] for line in lines]
    result = read(data_dir / file, stage=stage_items, encoding=encoding)
    assert [[str(item), title] for item, title in result.data] == expected
