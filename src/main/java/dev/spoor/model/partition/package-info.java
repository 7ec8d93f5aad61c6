/**
 * The records of a partitioned log, and a target's progress in it. The source, the state stores and
 * the sinks of a Kafka job share these types.
 */
@NullMarked
package dev.spoor.model.partition;

import org.jspecify.annotations.NullMarked;
