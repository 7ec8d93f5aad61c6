/**
 * The ledger: triggers keep one entry for each row of a SQLite file, and any number of readers
 * follow it without writing. Each keeps its own offset.
 */
@NullMarked
package dev.spoor.source.ledger;

import org.jspecify.annotations.NullMarked;
