"""The worker: whole batches in from Kafka, through the engine, and out in one transaction."""
