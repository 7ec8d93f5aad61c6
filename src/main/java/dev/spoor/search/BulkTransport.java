package dev.spoor.search;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;

/** Sends one bulk request, through a Camel route or through the low-level client. */
@FunctionalInterface
public interface BulkTransport {
  /** The bulk action of an item. {@code NOOP_UPDATE} changes nothing, and has no version. */
  enum OperationType {
    INDEX,
    DELETE,
    NOOP_UPDATE
  }

  /** One item of a request. {@code body} is empty only for a delete. */
  @SuppressWarnings("ArrayRecordComponent")
  record BulkItem(OperationType type, String id, byte[] body) {
    public static BulkItem index(String id, byte[] document) {
      return new BulkItem(OperationType.INDEX, id, document);
    }

    public static BulkItem delete(String id) {
      return new BulkItem(OperationType.DELETE, id, new byte[0]);
    }

    static BulkItem noopUpdate(String id) {
      return new BulkItem(OperationType.NOOP_UPDATE, id, "{\"doc\":{}}".getBytes(UTF_8));
    }

    int estimateBytes() {
      return 80 + id.length() + body.length;
    }
  }

  /**
   * Sends {@code items} with {@code external_gte} versioning to {@code alias}, which must exist.
   *
   * @return the status of each item, in order
   * @throws ResponseStatus.RequestFailedException if the server rejects the whole request
   */
  List<ResponseStatus> sendBulk(String alias, long version, List<BulkItem> items);
}
