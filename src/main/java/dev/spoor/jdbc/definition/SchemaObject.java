package dev.spoor.jdbc.definition;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Locale;

/**
 * A part of a target table's definition that is built and dropped as a unit. Targets store it.
 *
 * @param name its own name, or the column's for a property of a column; else empty
 * @param sql its definition, in the form that the target's {@link DefinitionWriter} expects
 */
public record SchemaObject(
    @JsonProperty("kind") Kind kind,
    @JsonProperty("name") String name,
    @JsonProperty("sql") String sql) {

  /** In the order in which objects are built. The names of the constants are a stored format. */
  public enum Kind {
    /** An extension, a type or a sequence. Its SQL can be repeated, and it is never dropped. */
    PREREQUISITE,
    TYPE,
    COLLATION,
    GENERATED_COLUMN,
    NOT_NULL,
    DEFAULT,
    GENERATED_KEY,
    /** A clause of a column that only its own engine understands. */
    COLUMN_OPTION,
    /** A clause of a table that only its own engine understands. */
    TABLE_OPTION,
    /** What the primary key has beyond its columns. */
    PRIMARY_KEY,
    /** Its SQL is the plain text. It belongs to the table if its name is empty. */
    COMMENT,
    INDEX,
    UNIQUE_KEY,
    CHECK,
    FOREIGN_KEY;

    public boolean isIndex() {
      return this == INDEX || this == UNIQUE_KEY;
    }

    /** Whether the catalog lists such an object under its own name. */
    public boolean isNamed() {
      return compareTo(INDEX) >= 0;
    }

    public boolean isColumnProperty() {
      return this == COMMENT || (compareTo(TYPE) >= 0 && compareTo(COLUMN_OPTION) <= 0);
    }

    /** Whether such an object can make a write fail. */
    public boolean isConstraint() {
      return this == NOT_NULL || compareTo(UNIQUE_KEY) >= 0;
    }

    /** Describes the object of this kind that has {@code name}, for messages. */
    public String describeObject(String name) {
      String label =
          this == NOT_NULL ? "NOT NULL" : name().toLowerCase(Locale.ROOT).replace('_', ' ');
      return name.isEmpty() ? label : label + (isColumnProperty() ? " of " : " ") + name;
    }
  }

  /** Whether {@code other} is this object, possibly with another definition. */
  public boolean hasSameName(SchemaObject other) {
    return kind == other.kind && name.equals(other.name);
  }
}
