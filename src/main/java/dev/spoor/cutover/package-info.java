/**
 * Ends a job once the application has stopped writing to its source. Each step can be repeated, so
 * a killed cutover is completed by another.
 */
@NullMarked
package dev.spoor.cutover;

import org.jspecify.annotations.NullMarked;
