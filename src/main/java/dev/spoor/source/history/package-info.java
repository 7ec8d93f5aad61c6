/**
 * What every log of a job with {@code history} shares: which columns it must log, and how its row
 * images become the changes of the rows that the job declares.
 */
@NullMarked
package dev.spoor.source.history;

import org.jspecify.annotations.NullMarked;
