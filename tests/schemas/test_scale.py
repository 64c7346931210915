import pytest

from palate.schemas.errors import InputError
from palate.schemas.scale import Scale


@pytest.mark.parametrize(
    ("declared", "good", "bad"),
    [
        ("1..10", "7", "3"),
        ("0..100", "70", "30"),
        ("1..5", "4", "2"),
        ("0.5..5 by 0.5", "3.5", "1.5"),
        ("0.25..5 by 0.25", "3.5", "1.5"),
        ("no < yes", "yes", "no"),
        ("awful < bad < good < great < superb", "good", "bad"),
    ],
)
def test_good_and_bad_have_counterparts_on_every_scale(declared, good, bad):
    scale = Scale.parse(declared)
    assert (scale.labels[scale.lowest_good], scale.labels[scale.highest_bad]) == (good, bad)


def test_a_level_called_good_does_not_take_the_place_of_p_good():
    assert Scale.parse("poor < good < great").probability_columns == ["p_poor", "p_exactly_good", "p_great"]


@pytest.mark.parametrize("declared", ["1..1e12", "5..1", "1..5 by 0", "one", "a < A", "a < < b", "1 < nan", "1..x"])
def test_an_impossible_scale_is_refused(declared):
    with pytest.raises(InputError, match="scale"):
        Scale.parse(declared)


@pytest.mark.parametrize(("good", "bad"), [(7, None), (2, 3)])
def test_thresholds_that_do_not_fit_the_scale_name_the_settings_file(good, bad):
    with pytest.raises(InputError, match=r"palate\.toml"):
        Scale.parse("1..5").with_thresholds(good, bad)


@pytest.mark.parametrize(
    "labels", [("<1 year", "1-2 years", "more"), ("No", "Yes, at times", "Yes, often"), ("Hmm...", "Fine", "Wow")]
)
def test_a_level_may_hold_the_signs_that_part_levels(labels):
    assert Scale.parse(" < ".join(labels)).labels == labels
    assert Scale.parse(("," if "<" in labels[0] else "<").join(labels)).labels == labels
