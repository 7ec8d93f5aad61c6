/**
 * A job as the user declares it: the job file, its addresses, and the selected tables and columns.
 * No class here opens a database.
 */
@NullMarked
package dev.spoor.config;

import org.jspecify.annotations.NullMarked;
