/**
 * The extension point for targets. A sink plans a target's schema, writes and reads its rows, and
 * provides the job's state store, so that state and rows commit together.
 */
@NullMarked
package dev.spoor.sink;

import org.jspecify.annotations.NullMarked;
