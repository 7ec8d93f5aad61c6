/** Row streams that spill to temporary files, and their batching. */
@NullMarked
package dev.spoor.io;

import org.jspecify.annotations.NullMarked;
