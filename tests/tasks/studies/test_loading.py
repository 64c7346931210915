import pytest

from palate.schemas.errors import InputError
from palate.tasks.studies.loading import load_table

TABLE = "id;title;studio;score\n007;NA;NA;1,5\n120;1917;Ealing;NA\n300;Up;Ealing;3\n"


@pytest.fixture
def file(tmp_path):
    (tmp_path / "films.csv").write_text(TABLE)
    return str(tmp_path / "films.csv")


def test_names_and_codes_stay_as_written_and_other_gaps_are_gaps(home, file):
    assert load_table(home, file).rows.rows()[:2] == [("007", "NA", None, 1.5), ("120", "1917", "Ealing", None)]


def test_every_row_is_used_or_set_aside_with_its_line(home, file):
    table = load_table(home, file, "studio = 'Ealing'").complete(["score"])
    assert table.counts == {"read": 3, "used": 1, "set_aside": 2}
    assert table.set_aside.rows() == [(2, "left out by --where"), (3, "no value for score")]


@pytest.mark.parametrize(
    "where", ["year > 2000", "score >", "true; DROP TABLE files", "EXISTS (FROM read_csv('{file}'))"]
)
def test_where_is_a_condition_on_the_table_and_nothing_more(home, file, where):
    with pytest.raises(InputError, match="--where"):
        load_table(home, file, where.format(file=file))
    assert not home.database.exists()
