"""Validation fits nothing on the held-out patients, and says when it proves nothing."""

import numpy as np
import polars as pl
import pytest

import oncochart
from cbr.validation import Protocol


@pytest.fixture
def random():
    return np.random.default_rng(3)


def test_noise_scores_at_chance_though_ivdm_could_learn_it_by_heart(random):
    noise = {f"x{n}": random.integers(0, 150, 300).astype(str) for n in range(8)}
    result = oncochart.validate(pl.DataFrame({**noise, "y": random.integers(0, 2, 300)}), "y")
    assert 0.4 < result.accuracy < 0.6
    assert result.confusion["patients"].sum() == result.predictions == 300
    assert not result.warnings


def test_twins_flatter_unless_they_are_held_out_together(random):
    frame = pl.DataFrame({"x": random.random(100), "z": random.random(100), "pair": range(100)})
    frame = pl.concat([frame.with_columns(y=random.integers(0, 2, 100))] * 2)
    assert oncochart.validate(frame.drop("pair"), "y", k=1).accuracy > 0.85
    assert oncochart.validate(frame, "y", k=1, groups="pair").accuracy < 0.65


def test_the_baseline_is_the_commonest_class_also_where_groups_are_held_out(random):
    papers = np.repeat(np.arange(4), [11, 10, 10, 9])
    frame = pl.DataFrame({"x": random.random(40), "paper": papers, "y": papers % 2})
    assert oncochart.validate(frame, "y", k=1, folds=4, groups="paper").baseline == 21 / 40


def test_a_mixture_is_chosen_where_each_half_knows_a_part(random):
    size, site = random.integers(0, 2, (2, 300))
    frame = pl.DataFrame(
        {
            "x": size + random.normal(0, 0.2, 300),
            "dx": [[f"S{n}"] for n in site],
            "y": 2 * size + site,
        }
    )
    result = oncochart.validate(frame, "y", concepts="dx", folds=3)
    assert 0 < result.lam < 1
    assert result.accuracy > 0.9


def test_inputs_that_define_the_label_are_named(random):
    er, grade, age = random.integers(0, 2, 300), random.integers(1, 4, 300), random.random(300)
    frame = pl.DataFrame({"er": er, "grade": grade, "age": age, "y": (er == 1) & (grade < 3)})
    (warning,) = oncochart.validate(frame, "y", k=1).warnings
    assert warning.startswith("er and grade all but define")


def test_draws_are_seeded_and_keep_groups_apart(random):
    classes, groups = random.integers(0, 3, 200), random.integers(0, 40, 200)
    protocol = Protocol(cases=100, held_out=30, repeats=4)
    draws = list(protocol.splits(classes, groups))
    for (known, held), again in zip(draws, protocol.splits(classes, groups), strict=True):
        assert len(known) == 100
        assert not set(groups[known]) & set(groups[held])
        assert held.tolist() == again[1].tolist()
    assert len({tuple(held) for _, held in draws}) == 4
