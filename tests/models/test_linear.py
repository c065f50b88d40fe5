import numpy as np
import pytest
import scipy.special

from vocalsift.models.calibration import calibrated_loss
from vocalsift.models.linear import fit_views


def test_the_temperature_undoes_a_known_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (20000, 4))
    labels = (rng.random((20000, 1)) > scipy.special.softmax(logits, axis=1).cumsum(axis=1)).sum(axis=1)
    assert calibrated_loss(7 * logits, labels)[0] == pytest.approx(7, rel=0.03)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("informative", [0, 1])
def test_the_informative_view_decides(n_classes, informative):
    rng = np.random.default_rng(0)
    labels, views = np.arange(240) % n_classes, rng.normal(size=(2, 240, 300))
    views[informative] += 0.3 * rng.normal(size=(n_classes, 300))[labels]
    models = fit_views(views[:, :120], labels[:120], np.arange(120) // 20, components=50, inner_folds=3, seed=0)
    scores = sum(model.scores(view[120:]) for model, view in zip(models, views, strict=True))
    assert np.mean(scores.argmax(axis=1) == labels[120:]) > 0.93
