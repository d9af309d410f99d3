from dataclasses import replace

import numpy as np
import pytest

from setpoint.optim import Problem, Space, optimizer_names, solve


def zdt1(points):
    first, rest = points[:, 0], 1 + 9 * points[:, 1:].mean(axis=1)
    return np.column_stack([first, rest * (1 - np.sqrt(first / rest))]), np.empty((len(points), 0))


def quarter_circle(points):
    return points, (points**2).sum(axis=1, keepdims=True) - 1


@pytest.mark.parametrize("name", ["auto", "nsga2", "nsga3", "smsemoa"])
def test_comes_close_to_all_of_zdt1s_front(name):
    problem = Problem(Space(np.zeros(5), np.ones(5)), zdt1, (False, False))
    found = solve(problem, name, seed=0, evaluations=5000).front_objectives
    true = np.column_stack([np.linspace(0, 1, 300) ** 2, np.linspace(1, 0, 300)])
    distances = np.linalg.norm(found[:, None] - true, axis=2)
    assert distances.min(axis=1).mean() < 0.02
    assert distances.min(axis=0).mean() < 0.02


@pytest.mark.parametrize("name", optimizer_names(2))
def test_a_front_is_feasible_on_its_steps_and_undominated(name):
    problem = Problem(Space([0, 0], [1, 1], [0.01, 0.01]), quarter_circle, (True, True))
    solution = solve(problem, name, seed=0, evaluations=600)
    points = solution.front_points
    assert len(points) > 10
    assert (points == points.round(2)).all()
    assert (points == solution.front_objectives).all()
    assert ((points**2).sum(axis=1) <= 1).all()
    assert ((points[:, None] >= points).all(axis=2).sum(axis=0) == 1).all()
    assert (points == solution.point).all(axis=1).any()


def test_the_recommended_point_is_a_compromise_or_follows_the_weights():
    problem = Problem(Space([0, 0], [1, 1]), quarter_circle, (True, True))
    assert solve(problem, seed=0).point == pytest.approx([0.707, 0.707], abs=0.02)
    weighted = replace(problem, weights=np.array([3.0, 4.0]))
    assert solve(weighted, seed=0).point == pytest.approx([0.6, 0.8], abs=0.03)


def test_three_objectives_reach_the_sphere_and_its_corners():
    front = solve(Problem(Space(np.zeros(3), np.ones(3)), quarter_circle, (True,) * 3), seed=0).front_points
    assert np.linalg.norm(front, axis=1).mean() > 0.98
    assert front.max(axis=0).min() > 0.99
