/**
 * The dialect SPI for everything in a table's definition beyond its columns and its key. A {@link
 * dev.spoor.jdbc.definition.DefinitionReader} reads it from a source, and a {@link
 * dev.spoor.jdbc.definition.DefinitionWriter} builds it in a target.
 */
@NullMarked
package dev.spoor.jdbc.definition;

import org.jspecify.annotations.NullMarked;
