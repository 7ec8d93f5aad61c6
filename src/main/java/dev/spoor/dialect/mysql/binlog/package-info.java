/**
 * Reads the binary log of MySQL and MariaDB over a JDBC connection. It turns the log's events into
 * transactions of rows whose values equal those that a query returns.
 */
@NullMarked
package dev.spoor.dialect.mysql.binlog;

import org.jspecify.annotations.NullMarked;
