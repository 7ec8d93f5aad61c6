package dev.spoor.source;

import dev.spoor.model.Offset;
import java.util.function.Function;

/**
 * What shows that a job has read another log than its settings name.
 *
 * @param offset the target's committed offset
 * @param hasOtherCapture whether another provider's capture in the source has the job's pairing id
 * @param sourceFactory creates the job's source for a value of {@code log}
 */
public record FormerCapture(
    Offset offset, boolean hasOtherCapture, Function<String, ChangeSource> sourceFactory) {}
