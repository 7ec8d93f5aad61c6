/**
 * The command line, one class for each command. Exit status 0 means success, 1 that rows are
 * rejected or differ, and 2 that spoor could not run the job.
 */
@NullMarked
package dev.spoor.cli;

import org.jspecify.annotations.NullMarked;
