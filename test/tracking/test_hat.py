import numpy as np
import pytest
from scipy.linalg import eigh

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.tracking import HistoryAwareTransform
from hat_tracker_ros.tracking.identity.discriminant import shrunk_scatter


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


class LookAlikes:
    """People whose embeddings differ far less than pose and lighting make each one vary."""

    def __init__(self, count, dimensions, seed=0):
        self.random = np.random.default_rng(seed)
        self.means = 1 + 0.15 * self.random.normal(size=(count, dimensions))
        self.nuisance = 0.4 * self.random.normal(size=(3, dimensions))

    def sample(self):
        varied = self.means + self.random.normal(size=(len(self.means), 3)) @ self.nuisance
        return unit(varied + 0.05 * self.random.normal(size=self.means.shape))


def ledoit_wolf(samples):
    """The coefficient, from d x d matrices as in Ledoit and Wolf (2004)."""
    z = (samples - samples.mean(0)) / samples.std(0)
    covariance = z.T @ z / len(z)
    distance = np.sum((covariance - np.eye(z.shape[1])) ** 2)
    noise = sum(np.sum((np.outer(row, row) - covariance) ** 2) for row in z) / len(z) ** 2
    return min(noise / distance, 1)


def plain_similarity(histories, queries):
    """The paper, step by step, with the generalised eigensolver. Histories are oldest first."""
    averages, centroids, within = [], [], 0
    for history in histories:
        average = history[0]
        for sample in history[1:]:
            average = 0.1 * sample + 0.9 * average
        averages.append(average)
        kept = history[-60:]
        centroids.append(np.average(kept, 0, 0.9 ** np.arange(len(kept))[::-1]))
        covariance, shrinkage = np.cov(kept.T, bias=True), ledoit_wolf(kept)
        shrunk = (1 - shrinkage) * covariance + shrinkage * np.diag(np.diag(covariance))
        within = within + len(kept) * shrunk
    spread = np.array(centroids) - np.mean(centroids, 0)
    between = spread.T * [len(history[-60:]) for history in histories] @ spread
    projection = eigh(between, within)[1][:, ::-1][:, : len(histories) - 1]
    origin = np.vstack([history[-60:] for history in histories]).mean(0)
    averages = unit(np.array(averages))
    transformed = unit((queries - origin) @ projection) @ unit((averages - origin) @ projection).T
    return 0.9 * transformed + 0.1 * queries @ averages.T


@pytest.mark.parametrize(
    ("lengths", "dimensions"),
    [
        pytest.param([10, 25, 7, 70], 416, id="N<d"),
        pytest.param([60, 75, 40, 12, 60, 33], 64, id="N>d"),
        pytest.param([20] * 12, 8, id="more tracks than dimensions"),
    ],
)
def test_closed_form_equals_the_eigensolver(lengths, dimensions):
    people, hat = LookAlikes(len(lengths), dimensions), HistoryAwareTransform()
    samples = np.array([people.sample() for _ in range(max(lengths))])
    for step, frame in enumerate(samples):
        present = [track for track, length in enumerate(lengths) if step < length]
        hat.add(present, frame[present])
    queries = people.sample()
    expected = plain_similarity([samples[:n, i] for i, n in enumerate(lengths)], queries)
    assert np.abs(hat.similarity(queries, range(len(lengths))) - expected).max() < 1e-4


def test_shrinkage_is_scikit_learns():
    covariance = pytest.importorskip("sklearn.covariance")
    people = LookAlikes(1, 40)
    samples = np.vstack([people.sample() for _ in range(25)])
    expected = covariance.ledoit_wolf_shrinkage((samples - samples.mean(0)) / samples.std(0))
    found = shrunk_scatter(samples).diagonal / (25 * samples.var(0))
    assert found == pytest.approx(expected)


def trained(people, ids, frames=30, **options):
    hat = HistoryAwareTransform(**options)
    for _ in range(frames):
        hat.add(ids, people.sample()[ids])
    return hat


def test_tells_look_alikes_apart_where_the_raw_cosine_cannot():
    def accuracy(alpha):
        people, ids = LookAlikes(8, 32), list(range(8))
        hat = trained(people, ids, alpha=alpha)
        return np.mean([hat.similarity(people.sample(), ids).argmax(1) == ids for _ in range(30)])

    assert accuracy(0.9) > 0.99
    assert accuracy(0.0) < 0.9


def test_a_lone_track_is_compared_by_raw_cosine():
    hat = HistoryAwareTransform()
    for _ in range(30):
        hat.add([7], [[3, 0, 0]])
    assert hat.similarity([[1, 0, 0], [3, 4, 0]], [7])[:, 0] == pytest.approx([1, 0.6])


def test_with_two_tracks_a_stranger_matches_neither():
    people = LookAlikes(6, 128)
    similarity = trained(people, [0, 1]).similarity(people.sample(), [0, 1])
    assert similarity[0, 0] > 0.7 and similarity[1, 1] > 0.7
    assert similarity[2:].max() < 0.4


@pytest.mark.parametrize("count", [2, 3, 5])
def test_constant_and_identical_histories_stay_finite(count):
    embeddings = np.eye(8)[[0, 1, 2, 2, 2][:count]]
    hat = HistoryAwareTransform()
    for _ in range(10):
        hat.add(range(count), embeddings)
    similarity = hat.similarity(embeddings, range(count))
    assert similarity.diagonal() == pytest.approx(1, abs=1e-3)
    assert similarity[0, 1] < 0.5


def test_tracks_of_one_or_two_samples_are_recognised():
    people = LookAlikes(5, 64)
    hat = trained(people, [0, 1, 2])
    hat.add([3, 4], people.sample()[3:])
    hat.add([4], people.sample()[4:])
    assert hat.similarity(people.sample(), range(5)).argmax(1).tolist() == [0, 1, 2, 3, 4]


def test_unusable_embeddings_and_unknown_tracks_give_zero():
    people = LookAlikes(4, 16)
    hat, queries = trained(people, [0, 1, 2, 3]), people.sample()
    hat.remove([3, 99])
    before = hat.similarity(queries, [0, 1, 2, 3])
    hat.add([0, 1], [np.zeros(16), np.full(16, np.nan)])
    assert np.array_equal(hat.similarity(queries, [0, 1, 2, 3]), before)
    assert not before[:, 3].any()
    assert not hat.similarity([np.zeros(16), np.full(16, np.inf)], [0, 1]).any()
    assert hat.similarity([], [0, 1]).shape == (0, 2)


def test_another_width_is_refused():
    hat = trained(LookAlikes(2, 16), [0, 1])
    with pytest.raises(InputError, match=r"16 values each.*got 8"):
        hat.add([0], np.ones((1, 8)))


def test_refitting_now_and_then_stays_close_to_refitting_always():
    people, ids = LookAlikes(6, 64), range(6)
    lazy, exact = HistoryAwareTransform(), HistoryAwareTransform(refit=0)
    frames = np.array([people.sample() for _ in range(90)])
    for step, frame in enumerate(frames):
        found = lazy.similarity(frame, ids), exact.similarity(frame, ids)
        assert step < 30 or np.abs(found[0] - found[1]).max() < 0.1
        lazy.add(ids, frame)
        exact.add(ids, frame)
    expected = plain_similarity(list(frames.swapaxes(0, 1)), frames[0])
    assert np.abs(exact.similarity(frames[0], ids) - expected).max() < 1e-4


@pytest.mark.parametrize("dimensions", [64, 1000], ids=["N>d", "N<d"])
def test_a_refit_spread_over_frames_ends_exact_and_outlasts_tracks_that_end(dimensions):
    people, ids = LookAlikes(15, dimensions), list(range(15))
    spread, exact = HistoryAwareTransform(), HistoryAwareTransform(refit=0)
    for step in range(60):
        frame = people.sample()
        for hat in (spread, exact):
            hat.add(ids, frame)
        if step == 5:
            spread.similarity(frame, ids)
    expected = exact.similarity(frame, ids)
    errors = [np.abs(spread.similarity(frame, ids) - expected).max() for _ in range(7)]
    assert errors[0] > 1e-3 and errors[-1] < 1e-4

    for _ in range(20):
        spread.add(ids, people.sample())
    for ended in range(7):
        found = spread.similarity(frame[ended:], ids[ended:])
        assert found.argmax(1).tolist() == list(range(15 - ended))
        spread.remove([ended])
