package dev.spoor.config;

import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import java.util.List;
import java.util.Map;

/**
 * How a job lays out its tables in the target.
 *
 * @param fullSchema whether tables that spoor creates get the source's constraints and indexes
 * @param mirrorsSchemaChanges whether drops and provable renames follow
 * @param targetSchema the schema of the job's tables, or empty
 * @param discriminator the constant columns that lead each target key, in order
 */
public record TargetOptions(
    boolean fullSchema,
    boolean mirrorsSchemaChanges,
    String targetSchema,
    Map<String, String> discriminator,
    boolean fallBack) {
  /**
   * The schema mode that `cutover --reverse` stores: the job adds no column to the old database.
   */
  public static final String FALL_BACK = "fall-back";

  public static final String FULL_SCHEMA = "full";
  public static final List<String> SCHEMA_MODES = List.of("keys", FULL_SCHEMA);
  public static final TargetOptions DEFAULT = new TargetOptions(false, false, "", Map.of());

  public TargetOptions(
      boolean fullSchema,
      boolean mirrorsSchemaChanges,
      String targetSchema,
      Map<String, String> discriminator) {
    this(fullSchema, mirrorsSchemaChanges, targetSchema, discriminator, false);
  }

  /** Applies the option {@code --schema}, unless {@code schemaMode} is empty. */
  TargetOptions withSchemaMode(String schemaMode) {
    return schemaMode.isEmpty()
        ? this
        : new TargetOptions(
            schemaMode.equals(FULL_SCHEMA),
            mirrorsSchemaChanges,
            targetSchema,
            discriminator,
            schemaMode.equals(FALL_BACK));
  }

  /** Returns the name of {@code mapping} in the target. A schema that {@code as} names is kept. */
  public TableName resolveTargetName(TableMapping mapping) {
    TableName name = mapping.targetName();
    if (targetSchema.isEmpty()
        || (!name.schema().isEmpty() && !name.equals(mapping.getTableName()))) {
      return name;
    }
    return new TableName(
        targetSchema, name.schema().isEmpty() ? name.table() : name.schema() + "_" + name.table());
  }
}
