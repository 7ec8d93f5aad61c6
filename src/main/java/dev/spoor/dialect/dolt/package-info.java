/**
 * Dolt, as a source: it speaks MySQL's protocol, and its commits are the log. The database {@code
 * db/HASH} is a read-only snapshot of one commit.
 */
@NullMarked
package dev.spoor.dialect.dolt;

import org.jspecify.annotations.NullMarked;
