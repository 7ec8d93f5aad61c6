/** The extension point for a job's state: its offset, table states, rejected rows and replicas. */
@NullMarked
package dev.spoor.state;

import org.jspecify.annotations.NullMarked;
