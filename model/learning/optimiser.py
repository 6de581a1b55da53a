"""AdamW through PyTorch's function. Its class would import the compiler and Triton, which takes
as long as importing PyTorch, and can end the process with a page of warnings about leaks."""

import torch
from torch import Tensor
from torch.optim.adamw import adamw


class AdamW:
    def __init__(self, weights: list[Tensor], weight_decay: float) -> None:
        self._weights, self._decay = weights, weight_decay
        self._means = [torch.zeros_like(weight) for weight in weights]
        self._squares = [torch.zeros_like(weight) for weight in weights]
        self._steps = [weight.new_zeros(()) for weight in weights]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Uses up the gradients."""
        gradients = [torch.zeros_like(w) if w.grad is None else w.grad for w in self._weights]
        adamw(
            self._weights,
            gradients,
            self._means,
            self._squares,
            [],
            self._steps,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=rate,
            weight_decay=self._decay,
            eps=1e-8,
            maximize=False,
        )
        for weight in self._weights:
            weight.grad = None
