/**
 * Kafka topics in Debezium's format as a source. It finds the topics, derives their tables from the
 * records' schemas, and reads the partitions that the consumer group assigns.
 */
@NullMarked
package dev.spoor.source.kafka;

import org.jspecify.annotations.NullMarked;
