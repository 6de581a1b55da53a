"""ASTON in plain PyTorch: a GRU encoder, additive attention and a GRU decoder."""

import torch
from torch import Tensor, nn

from model.checkpoint import TIMING_WIDTH, Checkpoint, Weights
from model.features import ACTIVITY, Features
from model.remaining import LEVELS
from model.settings import NetworkSettings


class Network(nn.Module):
    def __init__(self, features: Features, size: NetworkSettings) -> None:
        super().__init__()
        hidden, embedding, floats = size.hidden, size.embedding, len(features.gains)
        ids = [len(names) + 1 for names in features.vocabularies]
        dropout = size.dropout if size.layers > 1 else 0

        def gru(inputs: int) -> nn.GRU:
            return nn.GRU(inputs, hidden, size.layers, batch_first=True, dropout=dropout)

        self.hidden, self.window = hidden, size.window
        tables = [nn.Embedding(count, embedding) for count in ids]
        self.embeddings = nn.ModuleList(tables)
        for table in tables[1:]:
            # Random vectors would tell cases apart from the start, which invites learning by heart.
            nn.init.zeros_(table.weight)
        self.encoder = gru(len(ids) * embedding + floats)
        self.query = nn.Linear(hidden, hidden, bias=False)
        self.key = nn.Linear(hidden, hidden, bias=False)
        self.score = nn.Linear(hidden, 1, bias=False)
        self.previous = nn.Embedding(ids[ACTIVITY], embedding)
        self.decoder = gru(hidden + embedding)
        self.output = nn.Linear(hidden, ids[ACTIVITY])
        self.timing = nn.Sequential(
            nn.Linear(hidden + floats, TIMING_WIDTH),
            nn.ReLU(),
            nn.Linear(TIMING_WIDTH, TIMING_WIDTH),
            nn.ReLU(),
            nn.Linear(TIMING_WIDTH, len(LEVELS)),
        )

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> "Network":
        """The checkpoint's network, ready to predict."""
        network = cls(checkpoint.features, checkpoint.recipe.network)
        network.load_state_dict({name: torch.tensor(w) for name, w in checkpoint.weights.items()})
        return network.eval()

    def weights(self) -> Weights:
        return {name: weight.cpu().numpy().copy() for name, weight in self.state_dict().items()}

    def embed(self, ids: Tensor, floats: Tensor) -> Tensor:
        """[..., id columns] and [..., float columns] to the encoder's input."""
        embedded = [table(ids[..., column]) for column, table in enumerate(self.embeddings)]
        return torch.cat([*embedded, floats], dim=-1)

    def encode(self, ids: Tensor, floats: Tensor) -> tuple[Tensor, Tensor]:
        """[batch, events, columns] to memory [batch, events, H] and state [layers, batch, H]."""
        memory, state = self.encoder(self.embed(ids, floats))
        return memory, state

    def step(
        self,
        previous: Tensor,  # [batch] activity ids
        state: Tensor,  # [layers, batch, H]
        memory: Tensor,  # [batch, events, H]
        keys: Tensor,  # self.key(memory)
        padding: Tensor | None = None,  # [batch, events], true past the prefix; within the window
    ) -> tuple[Tensor, Tensor]:
        """One decoder step: logits [batch, ids] with the end at 0, and the new state."""
        memory, keys = memory[:, -self.window :], keys[:, -self.window :]
        scores = self.score(torch.tanh(self.query(state[-1])[:, None] + keys))[..., 0]
        if padding is not None:
            scores = scores.masked_fill(padding, -torch.inf)
        context = scores.softmax(dim=-1)[:, None] @ memory
        top, state = self.decoder(torch.cat([context, self.previous(previous)[:, None]], -1), state)
        return self.output(top[:, 0]), state

    def remaining(self, top: Tensor, floats: Tensor) -> Tensor:
        """The last event's encoder output and floats to [..., levels] on the `Timescale`."""
        outputs: Tensor = self.timing(torch.cat([top, floats], dim=-1))
        return outputs
