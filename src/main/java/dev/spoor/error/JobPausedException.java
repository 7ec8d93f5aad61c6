package dev.spoor.error;

/** The job is paused, so it may neither change its target nor deliver. */
public final class JobPausedException extends SpoorException {
  private static final long serialVersionUID = 1;

  public JobPausedException() {
    super("the job is paused, so nothing is delivered. Run `spoor resume` first.", null, false);
  }
}
