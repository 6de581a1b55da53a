"""ASTON and everything around it that knows nothing of Kafka."""
