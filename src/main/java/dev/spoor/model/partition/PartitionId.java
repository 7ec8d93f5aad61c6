package dev.spoor.model.partition;

/** One partition of a topic. */
public record PartitionId(String topic, int index) {}
