/** A job's state in the {@code spoor_*} tables of a SQL database. */
@NullMarked
package dev.spoor.state.sql;

import org.jspecify.annotations.NullMarked;
