/**
 * Reads a Dolt branch's commits with a read-only account. A mirror job applies the diff up to the
 * head; a history job appends each commit's changes.
 */
@NullMarked
package dev.spoor.source.dolt;

import org.jspecify.annotations.NullMarked;
