"""The ways to run requests: embedded, through Kafka, or on one system with no vote."""
