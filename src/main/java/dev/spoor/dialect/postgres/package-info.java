/**
 * PostgreSQL: statement triggers, and COPY in both directions. Every setting is local to a
 * transaction, so that it works behind a transaction pooler.
 */
@NullMarked
package dev.spoor.dialect.postgres;

import org.jspecify.annotations.NullMarked;
