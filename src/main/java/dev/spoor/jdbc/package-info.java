/**
 * Connection pools, sessions and error translation, which all dialects share. The interfaces that a
 * dialect implements are in {@code jdbc.spi}.
 */
@NullMarked
package dev.spoor.jdbc;

import org.jspecify.annotations.NullMarked;
