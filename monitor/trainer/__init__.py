"""The service that scores live predictions and refreshes the model from the stream."""
