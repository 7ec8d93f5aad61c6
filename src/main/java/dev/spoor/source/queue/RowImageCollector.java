package dev.spoor.source.queue;

import dev.spoor.error.DataStoreException;
import dev.spoor.io.RowSource;
import dev.spoor.io.SpillManager;
import dev.spoor.io.SpillableRowBuffer;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.TableLocks;
import dev.spoor.jdbc.spi.RowImageCodec;
import dev.spoor.jdbc.spi.RowImageQuery;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.source.RowEvents;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;

/**
 * Collects one pull's row images of one table. Unlike a key, an image must be applied exactly once,
 * so those that the target's offset lists are dropped unless their cleanup has finished.
 */
final class RowImageCollector implements RowEvents {
  private final JdbcSession session;
  private final TableLocks locks;
  private final CapturedColumns capture;
  private final RowImageCodec codec;
  private final String prefix;
  private final QueueOffset delivered;
  private final Images newImages;

  /** The images whose ids are in a range of {@link #delivered}. */
  private final Images listedImages;

  private final ImageParts parts = new ImageParts();

  private boolean hasAmbiguousId;
  private List<Images> pendingImages;

  private record Images(SpillableRowBuffer inserted, SpillableRowBuffer deleted) {}

  /** {@code delivered} is the offset that the target has committed. */
  RowImageCollector(
      JdbcSession session,
      TableLocks locks,
      CapturedColumns capture,
      QueueOffset delivered,
      SpillManager spillManager) {
    this.session = session;
    this.locks = locks;
    this.capture = capture;
    this.codec = session.getDialect().getTriggerSupport().getRowImageCodec().orElseThrow();
    this.prefix = capture.buildImagePrefix();
    this.delivered = delivered;
    this.newImages = new Images(spillManager.createBuffer(), spillManager.createBuffer());
    this.listedImages = new Images(spillManager.createBuffer(), spillManager.createBuffer());
    this.pendingImages = List.of(newImages);
  }

  /**
   * Returns false if the event is no image of the planned columns, so that a reconcile is needed.
   */
  boolean addEvent(long id, Operation operation, String text) {
    String image = parts.joinPart(text);
    return image == null || addImage(id, operation, image);
  }

  private boolean addImage(long id, Operation operation, String image) {
    if (operation == Operation.UPDATE || !image.startsWith(prefix)) {
      return false;
    }
    Optional<QueueOffset.IdRange> range = delivered.findRange(id);
    hasAmbiguousId |= range.isPresent() && !range.get().isComplete();
    Images images = range.isPresent() ? listedImages : newImages;
    try {
      Row row = Row.of(codec.decodeImage(image.substring(prefix.length()), capture.imageColumns()));
      (operation == Operation.INSERT ? images.inserted() : images.deleted()).accept(row);
      return true;
    } catch (IllegalArgumentException e) {
      return false;
    }
  }

  /**
   * Determines the images to apply, once all events are added.
   *
   * @param isCleanupPending whether the queue may still have events of the target's offset
   * @return false if the table must be reconciled instead
   */
  boolean resolveImages(BooleanSupplier isCleanupPending) {
    if (listedImages.inserted().getRowCount() + listedImages.deleted().getRowCount() > 0) {
      if (!isCleanupPending.getAsBoolean()) {
        pendingImages = List.of(newImages, listedImages);
      } else if (hasAmbiguousId) {
        return false;
      }
    }
    return !parts.hasUnfinishedImage();
  }

  /**
   * After a TRUNCATE, each row of the table has a pending image. So one more row than those proves
   * that there was none, and a smaller table is as cheap to reconcile as its images are to apply.
   */
  boolean mayBeTruncated() {
    long insertCount =
        pendingImages.stream().mapToLong(images -> images.inserted().getRowCount()).sum();
    return insertCount > 0 && !hasMoreRows(session, capture.table(), insertCount);
  }

  static boolean hasMoreRows(JdbcSession session, Table table, long rowCount) {
    try {
      return session
          .getDialect()
          .getRowWriter()
          .getRowLocator()
          .hasMoreRows(session, table, rowCount);
    } catch (DataStoreException e) {
      throw e.attributeTo(table.name().toString());
    }
  }

  @Override
  public void readEvents(TableMapping table, BiConsumer<Operation, Row> consumer) {
    RowImageQuery query = new RowImageQuery(session, table, capture.imageColumns());
    BiConsumer<Operation, RowSource> read =
        (operation, images) ->
            images.forEachBatch(
                rows -> query.readRows(rows, row -> consumer.accept(operation, row)));
    DataStoreException.runForTable(
        table.getTableName().toString(),
        () -> {
          if (query.isRequired()) {
            locks.lockTable(table.table());
          }
          for (Images images : pendingImages) {
            read.accept(Operation.INSERT, images.inserted());
            read.accept(Operation.DELETE, images.deleted());
          }
        });
  }
}
