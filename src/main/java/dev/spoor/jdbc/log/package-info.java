/**
 * The SPI through which a dialect reads its server's own log. The package {@code source.log} turns
 * what it reads into pulls.
 */
@NullMarked
package dev.spoor.jdbc.log;

import org.jspecify.annotations.NullMarked;
