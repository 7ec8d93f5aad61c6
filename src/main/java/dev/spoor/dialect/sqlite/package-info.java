/**
 * SQLite files, which the application may write with a much older library version. Declared types
 * are not enforced, so each value is read in its own storage class.
 */
@NullMarked
package dev.spoor.dialect.sqlite;

import org.jspecify.annotations.NullMarked;
