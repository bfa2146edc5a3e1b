import pytest
from papers import menezes


def test_table_2_on_movielens_100k(data_dir):
    measured = menezes.movielens_figures(data_dir)
    assert list(measured) == ["wso", "liuso", "eiuso"]
    for method, figures in measured.items():
        printed = menezes.TABLE_2[method]
        assert figures.f1 == pytest.approx(printed.f1, abs=0.5), method
        assert figures.mae == pytest.approx(printed.mae, abs=0.005), method
