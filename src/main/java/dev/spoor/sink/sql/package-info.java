/**
 * The sink for SQL databases of any dialect. It plans and alters target tables, and writes rows
 * within their constraints.
 */
@NullMarked
package dev.spoor.sink.sql;

import org.jspecify.annotations.NullMarked;
