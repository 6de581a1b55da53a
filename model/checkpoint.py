"""A trained model, and its two files: safetensors and JSON."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from model.errors import UserError
from model.features import ACTIVITY, TIME_FEATURES, Features
from model.remaining import LEVELS, Timescale
from model.settings import NetworkSettings, Recipe

FORMAT = 1
WEIGHTS_FILE = "weights.safetensors"
DESCRIPTION_FILE = "model.json"
TIMING_WIDTH = 64

Weights = dict[str, NDArray[np.float32]]


class Extent(msgspec.Struct, frozen=True):
    """The data that a model has learnt from, validation cases included."""

    cases: int
    unfinished: int
    events: int
    first_time: int
    last_time: int


class CurvePoint(msgspec.Struct, frozen=True):
    """Cross-entropy per suffix step, after so many steps of training."""

    step: int
    training_loss: float
    validation_loss: float


@dataclass(frozen=True, eq=False)
class Checkpoint:
    weights: Weights
    features: Features
    recipe: Recipe
    timescale: Timescale
    first_activities: dict[str, int]  # how many cases began with each label
    longest_trace: int
    extent: Extent
    curve: list[CurvePoint]

    @property
    def activities(self) -> list[str]:
        """The labels of the ids from 1 up."""
        return self.features.vocabularies[ACTIVITY]

    @property
    def with_lifecycle(self) -> bool:
        return self.features.with_lifecycle

    @cached_property
    def fingerprint(self) -> str:
        files = self.to_files()
        return hashlib.sha256(files[DESCRIPTION_FILE] + files[WEIGHTS_FILE]).hexdigest()

    def to_files(self) -> dict[str, bytes]:
        fields = {name: getattr(self, name) for name in _Description.__struct_fields__}
        fields |= {"recipe": self.recipe.model_dump(mode="json")}
        return {
            DESCRIPTION_FILE: msgspec.json.encode({"format": FORMAT} | fields, order="sorted"),
            WEIGHTS_FILE: safetensors.numpy.save(self.weights),
        }

    @classmethod
    def blank(cls, activities: list[str], size: NetworkSettings) -> "Checkpoint":
        """A model that has learnt nothing: all its weights are 0."""
        centres, gains = [0.0] * TIME_FEATURES, [1.0] * TIME_FEATURES
        features = Features(False, (), (), [activities, []], 1.0, centres, gains)
        shapes = weight_shapes(features, size)
        return cls(
            weights={name: np.zeros(shape, np.float32) for name, shape in shapes.items()},
            features=features,
            recipe=Recipe(network=size),
            timescale=Timescale(1.0, np.eye(len(LEVELS)).tolist()),
            first_activities={},
            longest_trace=1,
            extent=Extent(0, 0, 0, 0, 0),
            curve=[],
        )

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "Checkpoint":
        try:
            _check_format(files[DESCRIPTION_FILE])
            description = msgspec.json.decode(files[DESCRIPTION_FILE], type=_Description)
            fields = msgspec.structs.asdict(description)
            fields["recipe"] = Recipe.model_validate(description.recipe)
            checkpoint = cls(weights=safetensors.numpy.load(files[WEIGHTS_FILE]), **fields)
            _check_consistent(checkpoint)
        except KeyError as error:
            raise UserError(f"The checkpoint is incomplete: it lacks {error}.") from error
        except (ValueError, msgspec.MsgspecError, safetensors.SafetensorError) as error:
            raise UserError(f"The checkpoint is corrupt: {error}") from error
        return checkpoint


class _Header(msgspec.Struct):
    format: int


class _Description(msgspec.Struct):
    features: Features
    recipe: dict[str, object]
    timescale: Timescale
    first_activities: dict[str, int]
    longest_trace: int
    extent: Extent
    curve: list[CurvePoint]


def weight_shapes(features: Features, size: NetworkSettings) -> dict[str, tuple[int, ...]]:
    """Every weight of the network, under PyTorch's name for it."""
    hidden, embedding, floats = size.hidden, size.embedding, len(features.gains)
    ids = [len(names) + 1 for names in features.vocabularies]
    shapes: dict[str, tuple[int, ...]] = {
        **{f"embeddings.{column}.weight": (count, embedding) for column, count in enumerate(ids)},
        "previous.weight": (ids[ACTIVITY], embedding),
        "query.weight": (hidden, hidden),
        "key.weight": (hidden, hidden),
        "score.weight": (1, hidden),
    }
    affine = {
        "output.{}": (ids[ACTIVITY], hidden),
        "timing.0.{}": (TIMING_WIDTH, hidden + floats),
        "timing.2.{}": (TIMING_WIDTH, TIMING_WIDTH),
        "timing.4.{}": (len(LEVELS), TIMING_WIDTH),
    }
    for gru, inputs in ("encoder", len(ids) * embedding + floats), ("decoder", hidden + embedding):
        for layer in range(size.layers):
            affine[f"{gru}.{{}}_ih_l{layer}"] = (3 * hidden, hidden if layer else inputs)
            affine[f"{gru}.{{}}_hh_l{layer}"] = (3 * hidden, hidden)
    for name, shape in affine.items():
        shapes |= {name.format("weight"): shape, name.format("bias"): shape[:1]}
    return shapes


def _check_format(description: bytes) -> None:
    found = msgspec.json.decode(description, type=_Header).format
    if found > FORMAT:
        raise UserError(
            f"The checkpoint has format {found}, and this version reads formats up to {FORMAT}. "
            "Upgrade aston-monitor."
        )


def _check_consistent(checkpoint: Checkpoint) -> None:
    """The kernels check no bounds, so nothing may reach them in another shape."""
    checkpoint.features.check()
    if np.shape(checkpoint.timescale.calibration) != (len(LEVELS), len(LEVELS)):
        raise ValueError("the calibration does not fit the quantiles")
    for name, shape in weight_shapes(checkpoint.features, checkpoint.recipe.network).items():
        weight = checkpoint.weights[name]
        if weight.shape != shape or weight.dtype != np.float32:
            raise ValueError(f"{name} is {weight.dtype}{weight.shape}, not float32{shape}")
        if not np.isfinite(weight).all():
            raise ValueError(f"{name} holds numbers that are not finite")
