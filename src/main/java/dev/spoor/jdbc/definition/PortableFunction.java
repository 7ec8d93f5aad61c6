package dev.spoor.jdbc.definition;

/** A function that has the same meaning in each dialect that lists it. */
public enum PortableFunction {
  /** The current date and time, or either, in the session's time zone. */
  CURRENT_TIME,
  /** The current date and time, or either, in UTC. */
  CURRENT_TIME_UTC,
  GENERATE_UUID,
  CHARACTER_LENGTH,
  OCTET_LENGTH,
  /** Covers all of Unicode, as does {@link #UPPER}. */
  LOWER,
  UPPER,
  TRIM,
  /** Returns null if an argument is null. */
  CONCAT,
  ABS,
  COALESCE,
  NULLIF
}
