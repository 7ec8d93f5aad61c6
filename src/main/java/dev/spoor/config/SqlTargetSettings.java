package dev.spoor.config;

import dev.spoor.error.ConfigurationException;

/** The settings of a job that only a SQL target can apply. */
public final class SqlTargetSettings {
  private SqlTargetSettings() {}

  /**
   * Throws {@link ConfigurationException} if {@code job} has such a setting.
   *
   * @param targetKind what the job's target is instead, like "a search server"
   * @param fanInHint how several jobs share such a target
   */
  public static void rejectSettings(JobConfig job, String targetKind, String fanInHint) {
    TargetOptions options = job.targetOptions();
    String reason = " needs a SQL target, and this is " + targetKind;
    if (!options.discriminator().isEmpty() || !options.targetSchema().isEmpty()) {
      String key = options.discriminator().isEmpty() ? "targetSchema" : "discriminator";
      throw new ConfigurationException(key + reason, fanInHint);
    } else if (options.fullSchema() || options.mirrorsSchemaChanges()) {
      String setting = options.fullSchema() ? "schema: full" : "schemaChanges: mirror";
      throw new ConfigurationException(setting + reason, "Remove it.");
    }
    for (TableRule rule : job.rules()) {
      if (!rule.types().isEmpty()) {
        throw rule.createError(
            "types" + reason, "Remove it, and convert the value with `compute`.");
      }
    }
  }
}
