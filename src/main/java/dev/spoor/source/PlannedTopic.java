package dev.spoor.source;

import dev.spoor.model.TableName;
import dev.spoor.model.partition.RecordSchema;
import dev.spoor.model.partition.TopicLog;
import dev.spoor.model.partition.TopicProgress;

/**
 * The topic of one of a job's tables.
 *
 * @param schema the stored schema, merged with those of the records that were seen since
 * @param progress what the target had stored when the plan was made; not to be modified
 */
public record PlannedTopic(
    TopicLog log, TableName table, RecordSchema schema, TopicProgress progress) {
  public String getName() {
    return log.name();
  }
}
