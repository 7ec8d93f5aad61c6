/**
 * Sends a job's changes to a Camel endpoint as events. An endpoint cannot be read back, so a SQL
 * state store holds the key and the hash of each delivered row.
 */
@NullMarked
package dev.spoor.sink.endpoint;

import org.jspecify.annotations.NullMarked;
