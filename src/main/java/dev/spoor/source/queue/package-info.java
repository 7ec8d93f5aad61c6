/**
 * The queue: triggers append the keys of changed rows to a table, and one job deletes what it has
 * delivered. The user's own triggers can fill it instead.
 */
@NullMarked
package dev.spoor.source.queue;

import org.jspecify.annotations.NullMarked;
