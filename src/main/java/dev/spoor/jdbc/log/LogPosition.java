package dev.spoor.jdbc.log;

/**
 * A point between two transactions of a log. The target stores it.
 *
 * @param sequence rises with the log
 * @param context whatever else the engine needs to resume here and to recognize its server
 */
public record LogPosition(long sequence, String context) {}
