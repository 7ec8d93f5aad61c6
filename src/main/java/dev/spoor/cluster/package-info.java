/** Elects the replica that runs a job. */
@NullMarked
package dev.spoor.cluster;

import org.jspecify.annotations.NullMarked;
