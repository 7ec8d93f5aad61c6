/** The Camel context, which owns the lifecycle of each job's routes, and the templates' beans. */
@NullMarked
package dev.spoor.camel;

import org.jspecify.annotations.NullMarked;
