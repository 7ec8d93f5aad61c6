/**
 * The pulls of a job whose source is partitioned. Each replica merges the records of its own
 * partitions by key, and commits their offsets with the rows.
 */
@NullMarked
package dev.spoor.pipeline.partition;

import org.jspecify.annotations.NullMarked;
