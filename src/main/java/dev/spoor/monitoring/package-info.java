/**
 * The HTTP endpoints of {@code run --port}: health, metrics and the status page. Nothing here is
 * loaded without that option.
 */
@NullMarked
package dev.spoor.monitoring;

import org.jspecify.annotations.NullMarked;
