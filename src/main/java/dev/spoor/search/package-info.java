/** The HTTP client for Elasticsearch and OpenSearch, shared by the sink and its state store. */
@NullMarked
package dev.spoor.search;

import org.jspecify.annotations.NullMarked;
