package dev.spoor.pipeline;

import dev.spoor.error.ConfigurationException;
import dev.spoor.model.Batch;
import dev.spoor.sink.SinkTransaction;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The batches that one run of the route's split writes to one transaction. */
public final class BatchStream implements AutoCloseable {
  private final SinkTransaction transaction;
  private final Consumer<Batch> onWritten;
  private final PrefetchIterator<WriteCommand> commands;
  private final List<WriteCommand> pendingCommands = new ArrayList<>();
  private @Nullable Batch routedBatch;
  private boolean written = true;
  private boolean exhausted;

  /** {@code commands} starts with the first read of {@link #iterateBatches}. */
  BatchStream(
      SinkTransaction transaction,
      Consumer<Batch> onWritten,
      PrefetchIterator<WriteCommand> commands) {
    this.transaction = transaction;
    this.onWritten = onWritten;
    this.commands = commands;
  }

  /**
   * Returns the batches, which another thread reads ahead. Each must be routed before the next is
   * taken.
   */
  public Iterator<Batch> iterateBatches() {
    return new Iterator<>() {
      private @Nullable Batch nextBatch;

      /** Camel calls this before it routes the previous batch, so it must not touch the target. */
      @Override
      public boolean hasNext() {
        while (nextBatch == null && commands.hasNext()) {
          WriteCommand command = commands.next();
          if (command instanceof WriteCommand.RouteBatch route) {
            nextBatch = route.batch();
          } else {
            pendingCommands.add(command);
          }
        }
        exhausted = nextBatch == null;
        return !exhausted;
      }

      @Override
      public Batch next() {
        Batch batch = hasNext() ? nextBatch : null;
        if (batch == null) {
          throw new NoSuchElementException();
        }
        nextBatch = null;
        runPendingCommands();
        transaction.clearRejectedKeys(batch);
        routedBatch = batch;
        written = false;
        return batch;
      }
    };
  }

  public SinkTransaction getTransaction() {
    return transaction;
  }

  /** Records that spoor's writer or a user's endpoint has written the latest batch. */
  public void markWritten() {
    if (routedBatch == null) {
      throw new ConfigurationException(
          "the route calls \"written\" outside its split", "Move that step inside.");
    } else if (!written) {
      written = true;
      onWritten.accept(routedBatch);
    }
  }

  /**
   * Runs the commands that follow the last batch.
   *
   * @throws ConfigurationException unless the route has written every batch
   */
  void finishWrites() {
    runPendingCommands();
    if (!exhausted) {
      throw new ConfigurationException(
          "the route ended before it had taken every batch, so nothing was committed",
          "Keep the split over the pull's batches in the template.");
    }
  }

  private void runPendingCommands() {
    if (routedBatch != null && !written) {
      throw new ConfigurationException(
          "the route did not write a batch of %s with the action %s, so nothing was committed"
              .formatted(routedBatch.getTableName(), routedBatch.getOperation().getCode()),
          "Let errors fail the exchange, and end each branch with the pull's method \"written\".");
    }
    for (WriteCommand command : pendingCommands) {
      if (command instanceof WriteCommand.ClearRejectedKeys clear) {
        transaction.clearRejectedKeys(clear.batch());
      } else if (command instanceof WriteCommand.ClearRejectedRows clear) {
        transaction.clearRejectedRows(clear.table());
      } else {
        transaction.deleteAllRows(((WriteCommand.DeleteAllRows) command).table());
      }
    }
    pendingCommands.clear();
  }

  @Override
  public void close() {
    commands.close();
  }
}
