package dev.spoor.model;

/**
 * What a column's values mean, and the Java class that carries them. The names of the constants are
 * a stored format: fingerprints and a search target's state contain them.
 */
public enum TypeCategory {
  BOOLEAN,
  /** A Long. */
  INTEGER,
  /** A BigDecimal, or a Double that is not finite. */
  DECIMAL,
  FLOAT,
  DOUBLE,
  /** A byte array. */
  BINARY,
  /** A number of bits, as a big-endian byte array. */
  BITS,
  /** A String, as are all categories below. */
  TEXT,
  DATE,
  TIME,
  TIMESTAMP,
  /** A timestamp in UTC, ending in +00:00. */
  INSTANT,
  UUID,
  JSON,
  ARRAY,
  ENUM,
  /** Any other type, in its engine's text form. */
  OTHER,
  /** No declared type: each value has its own. */
  ANY;

  public boolean isNumber() {
    return this == INTEGER || this == DECIMAL || this == FLOAT || this == DOUBLE;
  }

  public boolean isTemporal() {
    return this == DATE || this == TIME || this == TIMESTAMP || this == INSTANT;
  }

  public boolean isBytes() {
    return this == BINARY || this == BITS;
  }
}
