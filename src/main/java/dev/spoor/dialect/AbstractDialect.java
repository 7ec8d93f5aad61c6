package dev.spoor.dialect;

import dev.spoor.jdbc.spi.CatalogReader;
import dev.spoor.jdbc.spi.DdlExecutor;
import dev.spoor.jdbc.spi.DdlGenerator;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.jdbc.spi.RowReader;
import dev.spoor.jdbc.spi.RowWriter;
import dev.spoor.jdbc.spi.TriggerSupport;

/** A dialect with fixed components. They are stateless, since all job contexts share them. */
public abstract class AbstractDialect implements Dialect {
  private final CatalogReader catalogReader;
  private final RowReader rowReader;
  private final RowWriter rowWriter;
  private final DdlGenerator ddlGenerator;
  private final DdlExecutor ddlExecutor;
  private final TriggerSupport triggerSupport;

  protected AbstractDialect(
      CatalogReader catalogReader,
      RowReader rowReader,
      RowWriter rowWriter,
      DdlGenerator ddlGenerator,
      DdlExecutor ddlExecutor,
      TriggerSupport triggerSupport) {
    this.catalogReader = catalogReader;
    this.rowReader = rowReader;
    this.rowWriter = rowWriter;
    this.ddlGenerator = ddlGenerator;
    this.ddlExecutor = ddlExecutor;
    this.triggerSupport = triggerSupport;
  }

  @Override
  public CatalogReader getCatalogReader() {
    return catalogReader;
  }

  @Override
  public RowReader getRowReader() {
    return rowReader;
  }

  @Override
  public RowWriter getRowWriter() {
    return rowWriter;
  }

  @Override
  public DdlGenerator getDdlGenerator() {
    return ddlGenerator;
  }

  @Override
  public DdlExecutor getDdlExecutor() {
    return ddlExecutor;
  }

  @Override
  public TriggerSupport getTriggerSupport() {
    return triggerSupport;
  }
}
