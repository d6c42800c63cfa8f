"""Kafka from the outside: the administration of topics, groups and stored tasks."""
