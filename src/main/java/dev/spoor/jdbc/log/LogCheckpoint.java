package dev.spoor.jdbc.log;

import org.jspecify.annotations.Nullable;

/**
 * What a target has from a log.
 *
 * @param position where reading resumes
 * @param lastTransaction the latest delivered transaction, which may be after {@code position}
 */
public record LogCheckpoint(LogPosition position, @Nullable LogTransaction lastTransaction) {}
