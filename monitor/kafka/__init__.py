"""Reaching Kafka: clients, names, topics, rights, and two brokers to try things on."""
