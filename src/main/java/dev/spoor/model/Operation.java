package dev.spoor.model;

/** The operation of a batch. Insert and update both leave the row written. */
public enum Operation {
  /** Writes a row that probably does not exist yet. */
  INSERT("i"),
  UPDATE("u"),
  DELETE("d");

  private final String code;

  Operation(String code) {
    this.code = code;
  }

  public String getCode() {
    return code;
  }
}
