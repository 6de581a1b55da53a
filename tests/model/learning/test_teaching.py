import numpy as np
import pytest
import torch

from model.learning.batches import make_batch
from model.learning.examples import examples_of
from model.learning.fitting import fit_features
from model.learning.losses import suffix_loss
from model.learning.teaching import teach_compiled, teach_plainly
from model.network import Network
from model.settings import FeatureSettings, NetworkSettings
from tests.traces import log

TRACES = log("ABCE", "A", "ACBDEDEDEDEDEDEDEDEDE", "ABCBCE", "BA")
FEATURES = fit_features(TRACES, FeatureSettings())
EXAMPLES = examples_of(TRACES, FEATURES, None, None)
CUTS = np.random.default_rng(0).permutation(len(EXAMPLES.cases))[:20]


def network_of(hidden, layers, dropout=0.0):
    torch.manual_seed(0)
    size = NetworkSettings(hidden=hidden, layers=layers, embedding=6, window=9, dropout=dropout)
    network = Network(FEATURES, size)
    with torch.no_grad():
        network.score.weight *= 5
    return network


def taught(network, teach):
    batch = make_batch(EXAMPLES, CUTS, network.window)
    top, logits = teach(network, batch)
    timing = network.remaining(top, batch.floats).square().sum()
    return suffix_loss(logits, EXAMPLES, batch.steps) + timing


@pytest.mark.parametrize(("hidden", "layers"), [(32, 2), (5, 1), (19, 3)])
def test_compiled_loops_give_pytorchs_loss_and_gradients(hidden, layers):
    network = network_of(hidden, layers)
    compiled, plain = taught(network, teach_compiled), taught(network, teach_plainly)
    torch.testing.assert_close(compiled, plain, rtol=1e-5, atol=0)
    weights = list(network.parameters())
    torch.testing.assert_close(
        torch.autograd.grad(compiled, weights),
        torch.autograd.grad(plain, weights),
        rtol=1e-3,
        atol=1e-4,
    )


def test_gradient_under_dropout_is_the_slope_of_the_loss():
    network = network_of(8, 2, dropout=0.5)
    weight = network.encoder.weight_hh_l0

    def loss():
        torch.manual_seed(1)
        return taught(network, teach_compiled)

    (gradient,) = torch.autograd.grad(loss(), weight)
    with torch.no_grad():
        weight += 0.02 * gradient / gradient.norm()
        above = loss()
        weight -= 0.04 * gradient / gradient.norm()
        assert (above - loss()).item() / 0.04 == pytest.approx(gradient.norm().item(), rel=0.02)


@torch.no_grad()
def test_packed_batch_gives_the_loss_of_its_pairs_taken_one_by_one():
    network, expected = network_of(8, 2), 0.0
    for cut in CUTS:
        case = EXAMPLES.cases[cut]
        start, stop = EXAMPLES.starts[case], EXAMPLES.starts[case] + EXAMPLES.lengths[case]
        ids, floats = torch.tensor(EXAMPLES.ids).long(), torch.tensor(EXAMPLES.floats)
        memory, state = network.encode(ids[None, start : cut + 1], floats[None, start : cut + 1])
        for row in range(cut, stop):
            logits, state = network.step(ids[row, :1], state, memory, network.key(memory))
            expected -= logits[0].log_softmax(0)[ids[row + 1, 0] if row + 1 < stop else 0].item()
    batch = make_batch(EXAMPLES, CUTS, network.window)
    loss = suffix_loss(teach_compiled(network, batch).logits, EXAMPLES, batch.steps)
    assert loss.item() == pytest.approx(expected, rel=1e-5)
