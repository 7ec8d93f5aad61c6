package dev.spoor.model;

/** What happens to a target row whose source row was deleted. */
public sealed interface DeletePolicy {
  /** The target row is deleted. */
  record Apply() implements DeletePolicy {}

  /** The target row is kept. */
  record Ignore() implements DeletePolicy {}

  /** The target row is kept, and {@code column} is set to the time of the delete. */
  record SoftDelete(String column) implements DeletePolicy {}
}
