package dev.spoor.io;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Creates row buffers, and closes them together. */
public final class SpillManager implements AutoCloseable {
  private final SpillFile file = new SpillFile();
  private final List<SpillableRowBuffer> buffers = Collections.synchronizedList(new ArrayList<>());

  /** Returns a file that all callers share. It is created at its first write. */
  public SpillFile getFile() {
    return file;
  }

  public SpillableRowBuffer createBuffer() {
    SpillableRowBuffer buffer = new SpillableRowBuffer();
    buffers.add(buffer);
    return buffer;
  }

  public SpillableRowBuffer createBuffer(RowSource source) {
    SpillableRowBuffer buffer = createBuffer();
    source.forEachRow(buffer);
    return buffer;
  }

  @Override
  public void close() {
    buffers.forEach(SpillableRowBuffer::close);
    file.close();
  }
}
