"""Teacher forcing: one encoder pass for each case, then the decoder from each of its cuts."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from model.learning import recurrence
from model.learning.batches import Batch
from model.learning.recurrence import Ints, Layout, Operands
from model.network import Network


class States(NamedTuple):
    """Packed as the batch is."""

    encoder: Tensor  # [events, H], the top layer
    logits: Tensor  # [steps, ids]


def teach_plainly(network: Network, batch: Batch) -> States:
    """With PyTorch's own operations, on any device."""
    inputs = network.embed(batch.ids, batch.floats)
    state = inputs.new_zeros(network.encoder.num_layers, batch.event_sizes[0], network.hidden)
    history = []
    for events in inputs.split(batch.event_sizes.tolist()):
        state = network.encoder(events[:, None], state[:, : len(events)].contiguous())[1]
        history.append(state)
    states = torch.cat(history, dim=1)

    offsets = np.arange(batch.counts.max())
    padding = torch.as_tensor(offsets >= batch.counts[:, None], device=inputs.device)
    seen = batch.starts[:, None] + np.minimum(offsets, batch.counts[:, None] - 1)
    memory = states[-1][batch.by_case][seen]
    keys, state, logits = network.key(memory), states[:, batch.cuts], []
    for previous in batch.previous.split(batch.step_sizes.tolist()):
        live = slice(len(previous))
        state = state[:, live].contiguous()
        step, state = network.step(previous, state, memory[live], keys[live], padding[live])
        logits.append(step)
    return States(states[-1], torch.cat(logits))


def teach_compiled(network: Network, batch: Batch) -> States:
    """The same on the CPU, with the time loops in `recurrence`."""
    encoder, decoder, hidden = network.encoder, network.decoder, network.hidden
    nowhere = batch.starts[:0]
    states = _unroll(
        network,
        encoder,
        _layout(encoder, batch.event_sizes, nowhere, nowhere),
        initial=torch.zeros(encoder.num_layers, batch.event_sizes[0], hidden),
        drive=linear(network.embed(batch.ids, batch.floats), _weight(encoder, "weight_ih", 0)),
        context_weights=torch.zeros(3 * hidden, hidden),
        memory=torch.empty(0, hidden),
    )
    top = states[-1]
    context_weights, previous_weights = _weight(decoder, "weight_ih", 0).tensor_split([hidden], 1)
    decoded = _unroll(
        network,
        decoder,
        _layout(decoder, batch.step_sizes, batch.starts, batch.counts),
        initial=states.index_select(1, batch.cuts),
        drive=linear(network.previous.weight, previous_weights).index_select(0, batch.previous),
        context_weights=context_weights,
        memory=top.index_select(0, batch.by_case),
    )
    return States(top, network.output(decoded[-1]))


def _weight(gru: nn.GRU, name: str, layer: int) -> Tensor:
    weight: Tensor = getattr(gru, f"{name}_l{layer}")
    return weight


def _layout(gru: nn.GRU, sizes: Ints, starts: Ints, counts: Ints) -> Layout:
    dropout = gru.dropout if gru.training else 0
    # PyTorch's generator draws the seed, and NumPy's, which is far quicker, the mask.
    random = np.random.default_rng(int(torch.randint(2**62, ())))
    draws = random.random((gru.num_layers - 1, sizes.sum(), gru.hidden_size), np.float32)
    return Layout(sizes, starts, counts, (draws >= dropout) * np.float32(1 / (1 - dropout)))


def _unroll(
    network: Network,
    gru: nn.GRU,
    layout: Layout,
    *,
    initial: Tensor,
    drive: Tensor,
    context_weights: Tensor,
    memory: Tensor,
) -> Tensor:
    def layers(name: str) -> list[Tensor]:
        return [_weight(gru, name, layer) for layer in range(gru.num_layers)]

    states: Tensor = _Recurrence.apply(
        layout,
        initial,
        drive,
        torch.stack([context_weights, *layers("weight_ih")[1:]]),
        torch.stack(layers("bias_ih")),
        torch.stack(layers("weight_hh")),
        torch.stack(layers("bias_hh")),
        network.query.weight,
        network.score.weight[0],
        memory,
        network.key(memory),
    )
    return states


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, layout: Layout, *tensors: Tensor) -> Tensor:
        operands = Operands(*(tensor.detach().contiguous().numpy() for tensor in tensors))
        tape = recurrence.forward(operands, layout)
        context.saved = operands, layout, tape
        return torch.from_numpy(tape.after)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        operands, layout, tape = context.saved
        found = recurrence.backward(operands, layout, tape, gradients[0].contiguous().numpy())
        return None, *map(torch.from_numpy, found)
