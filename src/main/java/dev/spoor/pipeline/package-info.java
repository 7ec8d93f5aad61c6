/**
 * Plans and installs a job, turns its changes into batches, and reconciles and verifies its tables.
 * It reaches sources, sinks and state stores only through their SPIs.
 */
@NullMarked
package dev.spoor.pipeline;

import org.jspecify.annotations.NullMarked;
