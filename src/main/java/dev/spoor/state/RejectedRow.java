package dev.spoor.state;

import java.time.Instant;

/** A row that the target rejected, which users know as a parked row. */
public record RejectedRow(String key, String reason, Instant since) {}
