/** A job's state in a hidden index of a search server. */
@NullMarked
package dev.spoor.state.search;

import org.jspecify.annotations.NullMarked;
