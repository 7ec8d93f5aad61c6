/**
 * Elasticsearch and OpenSearch as a target. They have no transactions, so each attempt at a pull
 * writes under a higher version, and an alias moves to a rebuilt index only when it is complete.
 */
@NullMarked
package dev.spoor.sink.search;

import org.jspecify.annotations.NullMarked;
