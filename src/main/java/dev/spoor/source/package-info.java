/**
 * The SPI of change sources, and the code that they share. A source lists the keys that changed,
 * and reads their current rows in the same snapshot.
 */
@NullMarked
package dev.spoor.source;

import org.jspecify.annotations.NullMarked;
