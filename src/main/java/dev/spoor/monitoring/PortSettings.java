package dev.spoor.monitoring;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Where and how the monitoring server listens.
 *
 * @param tokenFile holds the token that requests need; null for none
 * @param certificateFile the PEM certificate chain; null for plain HTTP
 * @param keyFile the PEM private key; null if {@code certificateFile} holds it
 */
public record PortSettings(
    String host,
    int port,
    @Nullable Path tokenFile,
    @Nullable Path certificateFile,
    @Nullable Path keyFile) {}
