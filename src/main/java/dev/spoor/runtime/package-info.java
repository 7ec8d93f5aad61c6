/**
 * The lifecycle of a job: polls, failures, maintenance, audit and notifications. It reaches Camel
 * only through {@link dev.spoor.runtime.JobRoute}.
 */
@NullMarked
package dev.spoor.runtime;

import org.jspecify.annotations.NullMarked;
