package dev.spoor.model;

import java.util.Set;

/**
 * Encodes the parts of a table's fingerprint. Targets store hashes of this text, so any change of
 * it makes every installation reconcile its tables and rebuild its indexes.
 */
public final class FingerprintEncoder {
  private FingerprintEncoder() {}

  public static String encodeType(ColumnType type) {
    return "Type[kind=%s, engine=%s, declared=%s, size=%s, scale=%s, padded=%s]"
        .formatted(
            type.category().name(),
            type.dialectName(),
            type.declared(),
            type.size(),
            type.scale(),
            type.padded());
  }

  public static String encodeFlags(Set<Column.Flag> flags) {
    return flags.stream().sorted().map(FingerprintEncoder::encodeFlag).toList().toString();
  }

  /** Encodes what each row of a nested table becomes: an object, a bare value or a link. */
  public static String encodeNodeType(boolean isValue, boolean isLink) {
    return isLink ? "LINK" : isValue ? "VALUE" : "OBJECT";
  }

  public static String encodeSortKey(boolean ofLinkTable, int columnIndex, boolean descending) {
    return "Order[ofLink=%s, position=%s, descending=%s]"
        .formatted(ofLinkTable, columnIndex, descending);
  }

  private static String encodeFlag(Column.Flag flag) {
    return switch (flag) {
      case DROPPED -> "DROPPED";
      case NOT_NULL -> "NOT_NULL";
      case DEFAULTED -> "DEFAULTED";
      case GENERATED -> "GENERATED";
      case NOT_VISIBLE_TO_TRIGGERS -> "UNLOGGED";
      case IDENTITY -> "IDENTITY";
      case INEXACT_EQUALITY -> "LOOSE";
      case EXTERNAL_COMPARISON -> "EXTERNAL_COMPARISON";
      case AMBIGUOUS_ENCODING -> "AMBIGUOUS_ENCODING";
      case ROWID -> "ROWID";
      case AS_JSON -> "AS_JSON";
    };
  }
}
