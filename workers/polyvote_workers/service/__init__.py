"""The worker on Kafka: it reads jobs, and writes candidates and heartbeats."""
