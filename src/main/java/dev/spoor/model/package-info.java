/**
 * The value types of replication: tables, rows, keys and batches, and their exact conversion. This
 * package depends only on {@code error}.
 */
@NullMarked
package dev.spoor.model;

import org.jspecify.annotations.NullMarked;
