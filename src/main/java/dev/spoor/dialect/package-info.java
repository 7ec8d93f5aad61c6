/** The code that the SQL dialects share. Each subpackage implements one dialect. */
@NullMarked
package dev.spoor.dialect;

import org.jspecify.annotations.NullMarked;
