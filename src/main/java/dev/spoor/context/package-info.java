/** What the jobs of one replica share: the clock, threads, connections and the retry policy. */
@NullMarked
package dev.spoor.context;

import org.jspecify.annotations.NullMarked;
