package dev.spoor.camel;

import dev.spoor.error.ErrorCategory;
import dev.spoor.error.SpoorException;
import dev.spoor.pipeline.ErrorFormatter;
import dev.spoor.sink.endpoint.EventBatch;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/** Tells the failures of one topic, which fail only its table, from those of the cluster. */
final class KafkaErrors {
  private KafkaErrors() {}

  static SpoorException createError(
      Throwable failure, EventBatch batch, EndpointResolver resolver) {
    String finding = describeTopicFailure(failure, batch.hasKey());
    if (finding != null) {
      return resolver
          .createError(
              ErrorCategory.OTHER, "the topic " + batch.getDestination().getPath() + " " + finding)
          .attributeTo(batch.getSourceTableName());
    }
    ErrorCategory category =
        failure instanceof RetriableException ? ErrorCategory.UNREACHABLE : ErrorCategory.OTHER;
    return resolver.createError(
        ErrorFormatter.findCause(failure, AuthenticationException.class).isPresent()
            ? ErrorCategory.LOGIN
            : category,
        ErrorFormatter.formatRootCause(failure));
  }

  private static @Nullable String describeTopicFailure(Throwable failure, boolean hasKey) {
    Throwable root = ExceptionUtils.getRootCause(failure);
    if (root instanceof UnknownTopicOrPartitionException) {
      return "does not exist. Create it";
    } else if (root instanceof TopicAuthorizationException) {
      return "is forbidden. Allow spoor's principal to write to it";
    } else if (root instanceof InvalidRecordException && !hasKey) {
      return "refuses records without a key, as a compacted topic does. Set its cleanup.policy to delete, or give the table a `key`";
    }
    return root instanceof InvalidTopicException || root instanceof InvalidRecordException
        ? "refuses the records: " + ErrorFormatter.formatRootCause(root)
        : null;
  }
}
