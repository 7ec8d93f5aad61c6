/** The exceptions, by cause. This package depends on no other. */
@NullMarked
package dev.spoor.error;

import org.jspecify.annotations.NullMarked;
