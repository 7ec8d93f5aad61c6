/**
 * The Camel component {@code spoor:}, which runs a job inside an application. The files in {@code
 * src/generated} derive from the annotations here: {@code mvn -Pgenerate process-classes}.
 */
@NullMarked
package dev.spoor.camel.component;

import org.jspecify.annotations.NullMarked;
