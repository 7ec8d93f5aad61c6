package dev.spoor.jdbc;

import dev.spoor.error.ConfigurationException;
import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.spi.Dialect;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;

/** The dialects on the class path. */
final class DialectRegistry {
  private static final List<Dialect> DIALECTS =
      ServiceLoader.load(Dialect.class).stream().map(ServiceLoader.Provider::get).toList();

  private DialectRegistry() {}

  static List<String> listSchemes() {
    return DIALECTS.stream().flatMap(dialect -> dialect.listSchemes().stream()).toList();
  }

  static Dialect getByScheme(String scheme, ConnectionRole role) {
    for (Dialect dialect : DIALECTS) {
      if (dialect.listSchemes().contains(scheme)) {
        return dialect;
      }
    }
    throw new ConfigurationException(
        "the " + role + " has the unknown scheme \"" + scheme + "\"",
        ConfigurationException.suggestName(scheme, listSchemes()));
  }

  /** Finds a dialect that shares another's schemes and recognizes the session's server. */
  static Optional<Dialect> detectDialect(JdbcSession session) {
    return DIALECTS.stream().filter(dialect -> dialect.matchesServer(session)).findFirst();
  }
}
