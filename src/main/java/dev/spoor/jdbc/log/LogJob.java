package dev.spoor.jdbc.log;

import dev.spoor.jdbc.ConnectionPool;

/**
 * The job that a log is read for.
 *
 * @param pool the connections to the source
 * @param pairingId the UUID that pairs the job with its target
 * @param captureName what to name the job's objects in the source, unless another job has the name
 * @param installsManually whether a DBA runs all DDL
 * @param keepsHistory whether the job delivers every change
 * @param selectsNewColumns whether it replicates a column that a migration adds
 */
public record LogJob(
    ConnectionPool pool,
    String pairingId,
    String captureName,
    boolean installsManually,
    boolean keepsHistory,
    boolean selectsNewColumns) {}
