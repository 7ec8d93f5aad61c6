/**
 * Capture from a server's own log, for every engine. It merges the row images that a dialect reads
 * into pulls, and joins them to a snapshot whenever a pull also has to read tables.
 */
@NullMarked
package dev.spoor.source.log;

import org.jspecify.annotations.NullMarked;
