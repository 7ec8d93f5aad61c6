/**
 * MySQL and MariaDB, both through MariaDB's driver. Their cascades and TRUNCATE fire no triggers,
 * and their default collations treat distinct keys as equal.
 */
@NullMarked
package dev.spoor.dialect.mysql;

import org.jspecify.annotations.NullMarked;
