package dev.spoor.contract;

import dev.spoor.config.CaptureConfig;
import dev.spoor.testing.DatabaseType;

class MysqlBinlogSourceIT extends AbstractChangeSourceIT {
  MysqlBinlogSourceIT() {
    super(DatabaseType.MYSQL, CaptureConfig.BINLOG);
  }
}
