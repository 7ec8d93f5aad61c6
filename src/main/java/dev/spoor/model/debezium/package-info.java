/**
 * Debezium's event format, as Kafka Connect's JSON converter writes it with schemas. It maps
 * spoor's column types and values to Debezium's, and back.
 */
@NullMarked
package dev.spoor.model.debezium;

import org.jspecify.annotations.NullMarked;
