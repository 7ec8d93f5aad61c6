/**
 * {@code schema: full} and cutover for a SQL target. It translates the source's table definitions
 * into the target's objects, and keeps those in step with the source.
 */
@NullMarked
package dev.spoor.sink.migration;

import org.jspecify.annotations.NullMarked;
