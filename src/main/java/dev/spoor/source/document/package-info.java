/**
 * Nested documents, over any source that captures the join columns of changed rows. To the pipeline
 * each document type is one more table, with a row for each root key.
 */
@NullMarked
package dev.spoor.source.document;

import org.jspecify.annotations.NullMarked;
