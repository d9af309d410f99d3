import numpy as np
import pytest
from scipy.stats import wilcoxon

from setpoint.optim import Trace
from setpoint.optim.fronts import hypervolume
from setpoint.optim.statistics import GapScale, holm, rank_test, runs_needed


def test_gaps_run_from_the_best_to_usual_practice_in_either_direction():
    cheapest = GapScale.between(np.array([80.0, 90]), 100.0, np.array([95.0, 105]), maximize=False)
    assert cheapest.gaps(np.array([80, 90, 100, np.nan])).tolist() == [0, 0.5, 1, np.inf]
    strongest = GapScale.between(np.array([110.0, 120]), 100.0, np.array([95.0, 105]), maximize=True)
    assert strongest.gaps(np.array([120, 115, np.nan])).tolist() == [0, 0.25, np.inf]
    trace = Trace(np.array([3, 10, 40]), np.array([100, 119, 119.5]))
    assert [strongest.evaluations_to(trace, gap) for gap in (1, 0.05, 0.01)] == [3, 10, np.inf]
    assert trace.at(np.array([2, 3, 39, 99])) == pytest.approx([np.nan, 100, 119, 119.5], nan_ok=True)


def test_holms_correction():
    assert holm(np.array([0.04, 0.01, 0.03, 0.005])) == pytest.approx([0.06, 0.03, 0.06, 0.02])


def test_a_pair_gets_scipys_p_value():
    first, second = np.random.default_rng(0).random((2, 20)) + np.array([[0], [0.3]])
    (test,) = rank_test({"first": first, "second": second})
    assert test.p_value == pytest.approx(wilcoxon(first, second).pvalue)
    assert (test.winner, test.wins) == ("first", (first < second).sum())


def test_rounding_noise_is_a_tie_and_an_infeasible_run_is_a_loss():
    gaps = {"exact": np.zeros(15), "nearly": np.full(15, 1e-9), "lost": np.full(15, np.inf)}
    assert [test.winner for test in rank_test(gaps)] == [None, "exact", "nearly"]


def test_equal_optimizers_rarely_get_a_winner():
    rng = np.random.default_rng(0)
    trials = [rank_test({name: rng.integers(4, size=15) / 4 for name in "abcd"}) for _ in range(100)]
    assert sum(any(test.winner for test in tests) for tests in trials) <= 8


@pytest.mark.parametrize("optimizers", [2, 3, 11])
def test_runs_needed_is_the_fewest_that_can_give_a_winner(optimizers):
    def has_winner(runs):
        return any(test.winner for test in rank_test({str(i): np.full(runs, i) for i in range(optimizers)}))

    assert has_winner(runs_needed(optimizers))
    assert not has_winner(runs_needed(optimizers) - 1)


def test_hypervolume_of_a_staircase():
    front = np.array([[0, 200], [5, 150], [10, 100.0]])
    assert hypervolume(front, front) == pytest.approx(0.5 * 0.1 + 0.5 * 0.6 + 0.1 * 1.1)
    assert hypervolume(front[:0], front) == 0
