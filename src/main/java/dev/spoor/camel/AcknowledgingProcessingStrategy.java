package dev.spoor.camel;

import dev.spoor.error.ConfigurationException;
import dev.spoor.runtime.JobPoller;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.camel.Exchange;
import org.apache.camel.component.sql.DefaultSqlEndpoint;
import org.apache.camel.component.sql.SqlProcessingStrategy;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * The bean {@code acknowledger}. Camel runs {@code onConsume} even after a handled error, so the
 * committed pull decides what the statement may delete.
 */
record AcknowledgingProcessingStrategy(JobPoller poller) implements SqlProcessingStrategy {
  private static final Pattern PARAMETER = Pattern.compile(":\\?(\\w*)");

  @Override
  public int commit(
      DefaultSqlEndpoint endpoint,
      Exchange exchange,
      Object data,
      JdbcTemplate template,
      String query) {
    if (poller.isCommitted()) {
      List<String> names = PARAMETER.matcher(query).results().map(match -> match.group(1)).toList();
      poller.acknowledgeChanges(PARAMETER.matcher(query).replaceAll("?"), names);
    }
    return 0;
  }

  @Override
  public int commitBatchComplete(DefaultSqlEndpoint endpoint, JdbcTemplate template, String query) {
    throw new ConfigurationException(
        "the template has an onConsumeBatchComplete, which Camel runs even after a failure",
        "Use onConsume.");
  }
}
