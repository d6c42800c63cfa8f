"""The memory as people use it: on this machine or through Kafka, with the files that fill it."""
