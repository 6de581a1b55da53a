"""The parts of `model.training`. Serving imports none of them."""
