package dev.spoor.source;

import dev.spoor.model.TableName;
import java.util.Set;

/**
 * What a pull will ask of its snapshot, as far as that is known before the changes are read.
 *
 * @param tablesToRead the tables that the pull loads or compares, or whose parked rows it retries
 * @param tablesWithoutImages the tables whose changes must be keys, since the target cannot apply
 *     the rows that a log holds
 * @param checksSchema whether the periodic check of the schema is due
 * @param isLastPull whether the process exits once it has caught up
 */
public record PullScope(
    Set<TableName> tablesToRead,
    Set<TableName> tablesWithoutImages,
    boolean checksSchema,
    boolean isLastPull) {}
