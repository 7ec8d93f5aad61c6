package dev.spoor.dialect.mysql;

import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.CatalogReader;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Checks the connected account's privileges in {@code SHOW GRANTS}, which includes active roles.
 */
public final class PrivilegeChecker {
  private static final String NAME_PATTERN = "(\\*|`(?:[^`]|``)*`)";
  private static final Pattern GRANT =
      Pattern.compile("(?s)GRANT (.*?) ON " + NAME_PATTERN + "\\." + NAME_PATTERN + " TO .*");

  private static final Pattern LIKE_TOKEN = Pattern.compile("(?s)\\\\?(.)");

  private static final String LOG_ALTERNATIVE = "; or set log: binlog, which needs no triggers";

  private record Grant(List<String> privileges, String schema, String table) {
    boolean allows(String privilege, String schemaName, String tableName) {
      return (privileges.contains(privilege) || privileges.contains("ALL PRIVILEGES"))
          && (schema.equals("*") || schemaName.matches(toRegex(schema)))
          && (table.equals("*") || table.equals(tableName));
    }
  }

  private final JdbcSession session;
  private final List<Grant> grants = new ArrayList<>();

  public PrivilegeChecker(JdbcSession session) {
    this.session = session;
    for (String statement : session.queryStrings("show grants")) {
      Matcher grant = GRANT.matcher(statement);
      if (grant.matches()) {
        List<String> privileges = List.of(grant.group(1).split(", ?"));
        grants.add(new Grant(privileges, unquote(grant.group(2)), unquote(grant.group(3))));
      }
    }
  }

  List<String> findMissing(
      SchemaSnapshot schema, CatalogReader.Privilege privilege, List<TableName> tables) {
    List<String> required =
        switch (privilege) {
          case READ -> List.of("SELECT");
          case WRITE -> List.of("SELECT", "INSERT", "UPDATE", "DELETE");
          case TRIGGER -> List.of("TRIGGER");
          case CREATE -> List.of("CREATE", "SELECT", "INSERT", "UPDATE", "DELETE");
        };
    String account = queryAccount(session);
    List<String> errors = new ArrayList<>();
    for (TableName table : tables) {
      String schemaName = schema.resolveSchemaName(table);
      String missing =
          required.stream()
              .filter(name -> !hasPrivilege(name, schemaName, table.table()))
              .collect(joining(", "));
      if (!missing.isEmpty()) {
        errors.add(
            "%s: %s lacks %s. Run: GRANT %3$s ON %s.* TO %2$s"
                    .formatted(table, account, missing, session.quote(schemaName))
                + (privilege == CatalogReader.Privilege.TRIGGER ? LOG_ALTERNATIVE : ""));
      }
    }
    // Otherwise MySQL would allow dropping a trigger that spoor cannot create again.
    if (privilege == CatalogReader.Privilege.TRIGGER
        && !hasGlobalPrivilege("SUPER")
        && !hasGlobalPrivilege("SET_USER_ID")
        && session
            .queryString("select @@log_bin and not @@log_bin_trust_function_creators")
            .equals("1")) {
      errors.add(
          account
              + " may not create triggers while the binary log is on. Run: SET GLOBAL log_bin_trust_function_creators = 1"
              + LOG_ALTERNATIVE);
    }
    return errors;
  }

  /** Returns the connected account in the syntax of {@code GRANT}. */
  public static String queryAccount(JdbcSession session) {
    String account = session.queryString("select current_user()");
    int separatorIndex = account.lastIndexOf('@');
    return session.quote(account.substring(0, separatorIndex))
        + "@"
        + session.quote(account.substring(separatorIndex + 1));
  }

  public boolean hasGlobalPrivilege(String privilege) {
    return hasPrivilege(privilege, "*", "*");
  }

  private boolean hasPrivilege(String privilege, String schema, String table) {
    return grants.stream().anyMatch(grant -> grant.allows(privilege, schema, table));
  }

  private static String toRegex(String pattern) {
    StringBuilder regex = new StringBuilder();
    for (Matcher tokens = LIKE_TOKEN.matcher(pattern); tokens.find(); ) {
      regex.append(
          switch (tokens.group()) {
            case "%" -> ".*";
            case "_" -> ".";
            default -> Pattern.quote(tokens.group(1));
          });
    }
    return regex.toString();
  }

  private static String unquote(String name) {
    return name.equals("*") ? name : name.substring(1, name.length() - 1).replace("``", "`");
  }
}
