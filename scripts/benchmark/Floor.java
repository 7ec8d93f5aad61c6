import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.postgresql.PGConnection;
import org.postgresql.copy.PGCopyOutputStream;

/**
 * The floor: moves rows by the fastest way in, with no log, no checks and no bookkeeping, in one
 * transaction. Prints its seconds, less start-up and connecting.
 *
 * <p>Arguments: two JDBC URLs and a file of steps, each a line of an action, a table and a query on
 * the source, between tabs. The action {@code copy} writes the query's rows to the table, with the
 * text of a fourth field after each insert. {@code run} runs the query on the target, and {@code
 * read} and {@code read-target} only read it.
 */
final class Floor {
  private Floor() {}

  public static void main(String[] args) throws Exception {
    try (Connection source = DriverManager.getConnection(args[0]);
        Connection target = DriverManager.getConnection(args[1])) {
      List<String> steps = Files.readAllLines(Path.of(args[2]));
      source.setAutoCommit(false);
      target.setAutoCommit(false);
      long start = System.nanoTime();
      for (String line : steps) {
        String[] step = line.split("\t", -1);
        switch (step[0]) {
          case "run" -> target.createStatement().execute(step[2]);
          case "read" -> read(source, step[2]);
          case "read-target" -> read(target, step[2]);
          default -> copy(source, step[2], target, step[1], step[3]);
        }
      }
      target.commit();
      System.out.println((System.nanoTime() - start) / 1e9);
    }
  }

  private static ResultSet query(Connection source, String query) throws Exception {
    Statement statement = source.createStatement();
    statement.setFetchSize(5000);
    return statement.executeQuery(query);
  }

  private static void read(Connection source, String query) throws Exception {
    if (source instanceof PGConnection postgres) {
      postgres.getCopyAPI().copyOut("copy (" + query + ") to stdout", OutputStream.nullOutputStream());
      return;
    }
    try (ResultSet rows = query(source, query)) {
      for (int width = rows.getMetaData().getColumnCount(); rows.next(); ) {
        for (int i = 1; i <= width; i++) {
          rows.getObject(i);
        }
      }
    }
  }

  private static void copy(Connection source, String query, Connection target, String table, String ending) throws Exception {
    if (!(target instanceof PGConnection postgres)) {
      insert(query(source, query), target, table, ending);
      return;
    }
    String format = source instanceof PGConnection ? " binary" : "";
    try (OutputStream out = new BufferedOutputStream(new PGCopyOutputStream(postgres, "copy " + table + " from stdin" + format), 1 << 16)) {
      if (source instanceof PGConnection from) {
        from.getCopyAPI().copyOut("copy (" + query + ") to stdout binary", out);
        return;
      }
      ResultSet rows = query(source, query);
      for (int width = rows.getMetaData().getColumnCount(); rows.next(); ) {
        for (int i = 1; i <= width; i++) {
          out.write(rows.getString(i).getBytes(UTF_8));
          out.write(i < width ? '\t' : '\n');
        }
      }
    }
  }

  private static void insert(ResultSet rows, Connection target, String table, String ending) throws Exception {
    int width = rows.getMetaData().getColumnCount();
    int most = Math.min(1000, 30_000 / width) * width;
    String tuple = "(" + "?,".repeat(width - 1) + "?)";
    boolean[] whole = new boolean[width + 1];
    for (int i = 1; i <= width; i++) {
      whole[i] = rows.getMetaData().getColumnType(i) == java.sql.Types.INTEGER;
    }
    List<Object> values = new ArrayList<>();
    PreparedStatement statement = null;
    for (boolean more = rows.next(); more; values.clear()) {
      for (; more && values.size() < most; more = rows.next()) {
        for (int i = 1; i <= width; i++) {
          values.add(whole[i] || rows instanceof org.sqlite.core.CoreResultSet ? rows.getObject(i) : rows.getString(i));
        }
      }
      if (statement == null || !more) {
        statement = target.prepareStatement("insert into " + table + " values " + String.join(",", Collections.nCopies(values.size() / width, tuple)) + ending);
      }
      for (int i = 0; i < values.size(); i++) {
        statement.setObject(i + 1, values.get(i));
      }
      statement.executeUpdate();
    }
  }
}
