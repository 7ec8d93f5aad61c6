/** The extension points of a SQL dialect. */
@NullMarked
package dev.spoor.jdbc.spi;

import org.jspecify.annotations.NullMarked;
